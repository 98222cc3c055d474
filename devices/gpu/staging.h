// Copies between any host memory and a GPU, through pinned memory of a fixed size. It is
// double-buffered: the host fills one part while the device copies the other.
#pragma once

#include <array>
#include <mutex>

#include "devices/gpu_driver.h"

namespace stitchjit::devices::gpu {

class Staging {
 public:
  explicit Staging(Driver& driver) : driver_(driver) {}

  // Joins the queue of work, and returns once `from` has been read. One thread at a time.
  void Upload(std::byte* to, const std::byte* from, int64_t bytes);
  // Returns once `to` is written. Thread-safe.
  void Download(std::byte* to, const std::byte* from, int64_t bytes);

 private:
  static constexpr int64_t kPartBytes = int64_t{4} << 20;

  struct Part {
    std::shared_ptr<std::byte> memory;
    Driver::Marker copied;  // Null if the device is not using the part.
  };

  // Waits until the device has finished with the part, and returns its memory.
  std::byte* Claim(Part& part);

  Driver& driver_;
  std::array<Part, 2> up_, down_;
  size_t filling_ = 0;
  int64_t filled_ = 0;  // Small uploads share a part.
  std::mutex downloading_;
};

}  // namespace stitchjit::devices::gpu
