#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/program/isolated_run.h"
#include "formats/export/container.h"
#include "formats/export/ranges.h"
#include "formats/export/stored_plans.h"

namespace stitchjit::formats {

// An export that has been opened for one device. Thread-safe.
class Export final : private capture::Submitter {
 public:
  struct Options {
    std::optional<std::string> target;  // As in sj_load_options.
    bool has_compiler = true;           // If so, kernels that the file lacks are compiled.
  };

  // Sets `code` to the stored program, whose constants are already folded.
  Export(const std::string& path, capture::Place& place, const Options& options,
         capture::Code& code);

  // The target of the kernels in use. Empty if there are none.
  const std::string& target() const { return target_; }
  // Lists the file's ranges and targets, one on each line.
  std::string Describe() const;

  // `program` must have been made from this export's code.
  std::vector<capture::Tensor> Run(const capture::Program& program,
                                   absl::Span<const capture::Tensor> inputs);

 private:
  const CompiledSection::Target* Choose(const std::string& path, const Options& options) const;
  std::shared_ptr<const devices::Plan> PlanFor(const capture::Trace& trace,
                                               devices::Registers& registers) override;
  devices::Buffers Submit(const capture::Trace& trace, devices::Replay&& replay,
                          bool is_last) override;

  capture::Ref<capture::Context> context_;
  capture::Place& place_;
  bool has_compiler_;
  Container file_;
  CompiledSection compiled_;
  std::vector<SizeRange> ranges_;

  struct Kernels {
    SizeSpace space;
    StoredPlans plans;
  };
  std::string target_;
  std::unique_ptr<Kernels> kernels_;  // Or null.
};

}  // namespace stitchjit::formats
