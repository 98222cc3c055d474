#include "devices/collective/job.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <optional>

#include "absl/strings/numbers.h"

namespace stitchjit::devices::collective {
namespace {

// The value of the first variable that is set to a number.
std::optional<int> Number(std::initializer_list<const char*> variables) {
  for (const char* const variable : variables) {
    const char* const text = secure_getenv(variable);
    if (int number = 0; text && absl::SimpleAtoi(text, &number) && number >= 0) return number;
  }
  return std::nullopt;
}

}  // namespace

// The variables are those of Open MPI, of PMIx, of MPICH's PMI, and of torchrun.
Job ReadJob() {
  const std::optional<int> mpi_rank = Number({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
  if (mpi_rank) {
    const auto local_size = Number({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"});
    return {true, *mpi_rank, Number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}).value_or(1),
            std::max(local_size.value_or(1), 1)};
  }
  if (secure_getenv("TORCHELASTIC_RUN_ID") == nullptr) return {};
  return {false, Number({"RANK"}).value_or(0), Number({"WORLD_SIZE"}).value_or(1),
          std::max(Number({"LOCAL_WORLD_SIZE"}).value_or(1), 1)};
}

}  // namespace stitchjit::devices::collective
