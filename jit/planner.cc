#include "jit/planner.h"

#include <utility>

#include "jit/assemble.h"
#include "jit/cache/kernel_cache.h"
#include "optimizer/optimize.h"
#include "optimizer/schedule/graphviz.h"

namespace stitchjit::jit {
namespace {

using devices::Telemetry;
using devices::Topic;

class CompilingPlanner final : public devices::Planner {
 public:
  CompilingPlanner(std::shared_ptr<Backend> backend, int workers, const std::string& cache_folder,
                   std::shared_ptr<Telemetry> telemetry, std::optional<HotPolicy> hot)
      : backend_(std::move(backend)),
        workers_(workers),
        telemetry_(std::move(telemetry)),
        kernels_(std::make_shared<KernelCache>(backend_, cache_folder, telemetry_)),
        hot_(hot) {}

  std::shared_ptr<const devices::Plan> Build(const ir::Graph& graph, ir::Integers slots) override {
    const Telemetry::Span span(*telemetry_, "plan");
    optimizer::Schedule schedule = optimizer::Optimize(graph, slots, backend_->FactsFor(graph));
    if (telemetry_->Logs(Topic::kPlans)) Telemetry::Log(Topic::kPlans, schedule.ToString());
    return std::make_shared<devices::Plan>(Assemble(std::move(schedule), kernels_, workers_, hot_));
  }

  std::string Explain(const ir::Graph& graph, ir::Integers slots,
                      devices::Notation notation) override {
    const optimizer::Schedule schedule =
        optimizer::Optimize(graph, slots, backend_->FactsFor(graph));
    return notation == devices::Notation::kText ? schedule.ToString() : Draw(schedule, slots);
  }

 private:
  std::shared_ptr<Backend> backend_;
  int workers_;
  std::shared_ptr<Telemetry> telemetry_;
  std::shared_ptr<KernelCache> kernels_;
  std::optional<HotPolicy> hot_;
};

}  // namespace

std::unique_ptr<devices::Planner> CreatePlanner(std::shared_ptr<Backend> backend, int workers,
                                                const std::string& cache_folder,
                                                std::shared_ptr<Telemetry> telemetry,
                                                std::optional<HotPolicy> hot) {
  return std::make_unique<CompilingPlanner>(std::move(backend), workers, cache_folder,
                                            std::move(telemetry), hot);
}

}  // namespace stitchjit::jit
