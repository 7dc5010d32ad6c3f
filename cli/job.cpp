#include "job.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "hiergraph/error.h"

namespace hiergraph::cli {

// 0 if there is none, as in a variable that is set but empty.
static int number_in(const char* text) { return static_cast<int>(std::strtol(text, nullptr, 10)); }

Launch find_launch() {
  // Open MPI's mpirun, MPICH's, and srun. Slurm comes last, as it may have started an mpirun's daemons; and
  // SLURM_NTASKS will not do, as a batch script has it too.
  constexpr std::array kVariables{std::pair("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
                                  std::pair("PMI_SIZE", "PMI_RANK"),
                                  std::pair("SLURM_STEP_NUM_TASKS", "SLURM_PROCID")};
  for (const auto& [count_name, own_name] : kVariables) {
    const char *count = std::getenv(count_name), *own = std::getenv(own_name);
    if (count != nullptr && own != nullptr) return {count_name, number_in(count), number_in(own)};
  }
  return {};
}

int Job::finish(int status, const std::string& error) {
  if (status != 0) std::fprintf(stderr, "error: %s\n", escape_control_characters(error).c_str());
  return status;
}

}  // namespace hiergraph::cli
