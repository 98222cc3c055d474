#include "tools/cli/models.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "tools/cli/arrays.h"
#include "tools/cli/command_line.h"

namespace stitchjit::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

const char* OrNull(const std::optional<std::string>& text) {
  return text ? text->c_str() : nullptr;
}

// By its name too, so that a damaged export is reported as one.
bool IsExport(const std::string& path) {
  std::string start(4, '\0');
  std::error_code unknown;
  if (std::filesystem::is_regular_file(path, unknown))
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\x89SJX" || path.ends_with(".sjx");
}

sj::Program Load(const CommandLine& line, const std::optional<std::string>& target) {
  const std::optional<std::string> device = line.One("--device");
  const sj::Context context({.struct_size = 0, .device = OrNull(device)});
  const std::string& path = line.operand(0);
  if (IsExport(path)) return sj::Program::load(context, path, OrNull(target));
  if (target.value_or("none") != "none") throw UsageError("--target is only for exports");
  return sj::Program::load_onnx(context, path);
}

NamedTensors GivenOrInvented(const sj::Program& program, const CommandLine& line) {
  NamedTensors inputs = ReadInputs(program, line.All("--input"));
  InventInputs(program, line.All("--size"), inputs);
  return inputs;
}

std::vector<sj::Tensor> Compute(const sj::Program& program, const NamedTensors& inputs) {
  std::vector<sj::Tensor> outputs = program.run_named(inputs);
  if (!outputs.empty()) sj::evaluate(outputs);
  for (const sj::Tensor& output : outputs) output.wait();
  return outputs;
}

// `NAME=N`, `NAME=LOW:HIGH`, `NAME=LOW:HIGH:STEP` or `NAME=FORMULA`.
sj::SizeRange ToRange(const std::string& text) {
  const auto [name, value] = Assignment(text);
  if (!name || value.empty()) throw UsageError("--size needs NAME=LOW:HIGH, but got " + text);
  std::istringstream parts(value + ':');
  std::vector<int64_t> numbers;
  for (std::string part; std::getline(parts, part, ':');) {
    const std::optional<int64_t> number = ToInteger(part);
    if (!number && numbers.empty() && !part.empty()) return {.name = *name, .formula = value};
    if (!number || numbers.size() == 3 || (numbers.size() == 2 && *number < 1))
      throw UsageError("--size needs NAME=LOW:HIGH or NAME=LOW:HIGH:STEP, but got " + text);
    numbers.push_back(*number);
  }
  return {*name, numbers[0], numbers[numbers.size() > 1 ? 1 : 0],
          numbers.size() > 2 ? numbers[2] : 1};
}

Milliseconds ToDuration(const std::string& seconds) {
  double number = 0;
  std::istringstream text(seconds);
  if (!(text >> number) || !text.eof() || number < 0)
    throw UsageError("--seconds needs a number, but got " + seconds);
  return std::chrono::duration<double>(number);
}

}  // namespace

void Run(const std::vector<std::string>& words) {
  const CommandLine line(words, {"MODEL"}, {"--device", "--target", "--input", "--output"});
  const sj::Program program = Load(line, line.One("--target"));
  const Outputs files(program, line.All("--output"));
  const std::vector<sj::Tensor> outputs =
      Compute(program, ReadInputs(program, line.All("--input")));
  files.Write(outputs);
  for (int64_t i = 0; i < std::ssize(outputs); ++i)
    std::cout << sj_program_output_name(program.get(), i) << ": " << Summary(outputs[i]) << '\n';
}

void Explain(const std::vector<std::string>& words) {
  setenv("STITCHJIT_TIERS", "fused", 1);  // Ops on small inputs would run at once, with no kernel.
  const CommandLine line(words, {"MODEL"}, {"--device", "--input", "--size"});
  const sj::Program program = Load(line, "none");  // An export's kernels would start at once.
  std::cout << program.describe() << std::flush;
  std::cout << '\n' << sj::explain(program.run_named(GivenOrInvented(program, line)));
}

void Bench(const std::vector<std::string>& words) {
  constexpr size_t kMaxRuns = 1'000'000;
  const CommandLine line(words, {"MODEL"},
                         {"--device", "--target", "--input", "--size", "--seconds"});
  const Milliseconds length = ToDuration(line.One("--seconds").value_or("2"));
  const Clock::time_point start = Clock::now();
  const sj::Program program = Load(line, line.One("--target"));
  const Milliseconds load = Clock::now() - start;
  const NamedTensors inputs = GivenOrInvented(program, line);
  const auto timed = [&] {
    const Clock::time_point before = Clock::now();
    Compute(program, inputs);
    return Milliseconds(Clock::now() - before).count();
  };

  const sj_stats cold = program.context().wait().stats();
  const double first = timed();
  const sj_stats warm = program.context().wait().stats();
  std::vector<double> times;
  const Clock::time_point begun = Clock::now();
  do {
    times.push_back(timed());
  } while (Clock::now() - begun < length && times.size() < kMaxRuns);
  std::ranges::sort(times);

  const auto row = [](const char* name) -> std::ostream& {
    return std::cout << std::left << std::setw(18) << name << std::fixed << std::setprecision(3);
  };
  row("load") << load.count() << " ms\n";
  row("first run") << first << " ms\n";
  row("median run") << times[times.size() / 2] << " ms, of " << times.size() << '\n';
  row("fastest run") << times[0] << " ms\n";
  row("kernels compiled") << warm.kernels_compiled - cold.kernels_compiled << '\n';
  row("kernels in a run") << warm.kernels_launched - cold.kernels_launched << '\n';
  row("peak of buffers") << program.context().wait().stats().bytes_peak << " bytes\n";
}

void Export(const std::vector<std::string>& words) {
  const CommandLine line(words, {"MODEL", "FILE"}, {"--device", "--size", "--target"});
  std::vector<sj::SizeRange> ranges;
  for (const std::string& size : line.All("--size")) ranges.push_back(ToRange(size));
  std::optional<std::string> targets;
  for (const std::string& target : line.All("--target"))
    targets = targets ? *targets + ',' + target : target;
  const std::string& path = line.operand(1);
  std::error_code absent;
  if (!IsExport(path) && std::filesystem::equivalent(line.operand(0), path, absent))
    throw UsageError("the export would replace the model");
  const sj::Program program = Load(line, "none");
  program.export_to(path, ranges, OrNull(targets));
  std::cout << sj::Program::load(program.context(), path, "none").describe();
}

}  // namespace stitchjit::cli
