// What mpirun, or another launcher, has told this process through its environment.
#pragma once

namespace stitchjit::devices::collective {

struct Job {
  bool is_mpi = false;
  int rank = 0;
  int size = 1;        // Or more: not every launcher says.
  int local_size = 1;  // How many processes of the job share this machine.
};

Job ReadJob();

}  // namespace stitchjit::devices::collective
