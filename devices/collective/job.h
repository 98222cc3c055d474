// What mpirun, or another launcher, has told this process through its environment.
#pragma once

namespace stitchjit::devices::collective {

struct Job {
  bool is_mpi = false;
  int rank = 0;
  int size = 1;        // A lower bound: not every launcher gives the size.
  int local_size = 1;  // How many processes of the job share this machine.
};

Job ReadJob();

}  // namespace stitchjit::devices::collective
