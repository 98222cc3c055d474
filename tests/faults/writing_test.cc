// A file is being replaced, and the process is killed or the disk fills.
#include <csignal>

#include "tests/faults/interposers.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

namespace fs = std::filesystem;

// Writes a file whose contents depend on `value`.
using Writer = void (*)(const sj::Context&, const std::string& path, float value);

Tensor Filled(const sj::Context& context, float value) {
  return context.tensor(std::vector(3000, value));
}

void WriteCheckpoint(const sj::Context& context, const std::string& path, float value) {
  const Tensor x = Filled(context, value);
  const char* const names[] = {"a", "b"};
  sj_tensor* const tensors[] = {x.get(), x.get()};
  sj::check(sj_safetensors_save(path.c_str(), names, tensors, 2, nullptr, nullptr, 0));
}

void WriteNpy(const sj::Context& context, const std::string& path, float value) {
  sj::check(sj_npy_save(path.c_str(), Filled(context, value).get()));
}

void WriteExport(const sj::Context& context, const std::string& path, float value) {
  sj::Builder builder(context);
  builder.output("y", builder.append("add", {builder.input("x", SJ_FLOAT32, {3000}),
                                             builder.constant(Filled(context, value))}));
  builder.finish().export_to(path, {}, "host");
}

int64_t FilesIn(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

class Replacing : public testing::TestWithParam<Writer> {};

TEST_P(Replacing, LeavesTheOldFileWholeAndNoOther) {
  const sj::Context context({.device = "cpu", .cache_dir = "off"});
  const TemporaryFolder folder;
  const std::string path = folder.path / "file";
  GetParam()(context, path, 1);
  const std::string old = ReadFile(path);
  const int64_t size = std::ssize(old);
  for (const int64_t space : {int64_t{0}, int64_t{5}, size / 3, size - 9, size - 1}) {
    SCOPED_TRACE(testing::Message() << space << " of " << size << " bytes");
    faults.disk_space = space;
    EXPECT_FAILS(GetParam()(context, path, 2), SJ_ERROR_IO, path, "No space left");
    faults.disk_space = Faults::kNever;
    EXPECT_EQ(ExitCodeOfChild([&] {
                faults.kills = true;
                faults.disk_space = space;
                GetParam()(context, path, 2);
                return 0;
              }),
              -SIGKILL);
    EXPECT_TRUE(ReadFile(path) == old);
    EXPECT_EQ(FilesIn(folder.path), 1);
  }
  GetParam()(context, path, 2);
  EXPECT_TRUE(ReadFile(path) != old);
}

INSTANTIATE_TEST_SUITE_P(Files, Replacing, testing::Values(WriteCheckpoint, WriteNpy, WriteExport));

// Each run is a process, which gives the number of kernels that it had to compile.
class KernelsOnDisk : public testing::Test {
 protected:
  int Run(sj_tensor* (*op)(sj_scope*, const sj_tensor*), int64_t space = Faults::kNever,
          bool kills = false) const {
    return ExitCodeOfChild([&] {
      const Variable tiers("STITCHJIT_TIERS", "fused");
      const sj::Context context({.cache_dir = folder.path.c_str()});
      faults.kills = kills;
      faults.disk_space = space;
      const bool is_right =
          Values(context.call(op, context.tensor<float>({-1, -1}))) == std::vector{1.0, 1.0};
      return is_right ? static_cast<int>(context.wait().stats().kernels_compiled) : 99;
    });
  }

  TemporaryFolder folder;
};

TEST_F(KernelsOnDisk, SurviveAKillAndAFullDisk) {
  EXPECT_EQ(Run(sj_abs), 1);
  for (const int64_t space : {0, 100, 600}) {
    EXPECT_EQ(Run(sj_negative, space, true), -SIGKILL);
    EXPECT_EQ(Run(sj_negative, space), 1);
  }
  EXPECT_EQ(Run(sj_abs), 0);
  EXPECT_EQ(Run(sj_negative), 1);
  EXPECT_EQ(Run(sj_negative), 0);
}

TEST_F(KernelsOnDisk, AreAMissIfTruncatedOrForAnotherTarget) {
  EXPECT_EQ(Run(sj_abs), 1);
  const fs::path entry = *fs::directory_iterator(folder.path);
  fs::resize_file(entry, fs::file_size(entry) / 2);
  EXPECT_EQ(Run(sj_abs), 1);

  const TemporaryFolder other;
  const sj::Context exporter({.device = "cpu", .cache_dir = other.path.c_str()});
  sj::Builder builder(exporter);
  builder.output("y", builder.append("abs", {builder.input("x", SJ_FLOAT32, {2})}));
  builder.finish().export_to(folder.path / "export", {}, "sm_80");
  WriteFile(entry, ReadFile(*fs::directory_iterator(other.path)));
  EXPECT_EQ(Run(sj_abs), 1);
  EXPECT_EQ(Run(sj_abs), 0);
}

}  // namespace
}  // namespace stitchjit::test
