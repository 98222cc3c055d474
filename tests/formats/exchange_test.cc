// DLPack and safetensors. The Python tests exchange both with other libraries.
#include <chrono>
#include <future>

#include "formats/dlpack.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using DLPack = Checked;

TEST_F(DLPack, ASharedBufferIsNotDonated) {
  Tensor x = F32({1, 2, 3, 4}, {2, 2}) + 0;
  x.wait();
  void* managed = nullptr;
  sj::check(sj_tensor_to_dlpack(matrix_transpose(x).get(), SJ_DLPACK_SHARE, &managed));
  const auto& lent = *static_cast<formats::dlpack::Versioned*>(managed);
  EXPECT_EQ(lent.flags, 1);
  EXPECT_THAT(Shape(lent.array.strides, lent.array.strides + 2), ElementsAre(1, 2));
  x += 10;
  x.wait();
  EXPECT_THAT(Values(context.call(sj_tensor_from_dlpack, nullptr, managed, 0)),
              ElementsAre(1, 3, 2, 4));
}

TEST_F(DLPack, ARefusedTensorStaysItsOwners) {
  void* managed = nullptr;
  sj::check(sj_tensor_to_dlpack(F32({1}).get(), SJ_DLPACK_LEGACY, &managed));
  static_cast<formats::dlpack::Legacy*>(managed)->array.device_type = 8;
  EXPECT_FAILS(context.call(sj_tensor_from_dlpack, nullptr, managed, SJ_DLPACK_LEGACY),
               SJ_ERROR_VALUE, "needs host, CUDA or ROCm memory");
  sj_dlpack_release(managed, SJ_DLPACK_LEGACY);
  EXPECT_EQ(context.wait().stats().bytes_live, 0);
}

TEST_F(DLPack, AKeptTensorStaysItsOwners) {
  void* managed = nullptr;
  sj::check(sj_tensor_to_dlpack(F32({1, 2}).get(), 0, &managed));
  for (const int32_t flags : {0, +SJ_DLPACK_SHARE}) {
    EXPECT_THAT(
        Values(context.call(sj_tensor_from_dlpack, nullptr, managed, flags | SJ_DLPACK_UNOWNED) +
               1),
        ElementsAre(2, 3));
  }
  sj_dlpack_release(managed, 0);
}

TEST_F(DLPack, ABorrowerIsToldWhenToReleaseIt) {
  void* managed = nullptr;
  sj::check(sj_tensor_to_dlpack(F32({1, 2}).get(), 0, &managed));
  std::promise<void> unneeded;
  const std::future<void> told = unneeded.get_future();
  const auto tell = +[](void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); };
  const auto borrow = [&](int32_t flags) {
    return context.call(sj_tensor_borrow_dlpack, nullptr, managed, flags, tell, &unneeded);
  };
  EXPECT_FAILS(borrow(SJ_DLPACK_HOST), SJ_ERROR_VALUE, "flags");
  {
    const Tensor pending = borrow(0) + 1;
    EXPECT_EQ(told.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
    EXPECT_THAT(Values(pending), ElementsAre(2, 3));
  }
  told.wait();
  EXPECT_GT(context.wait().stats().bytes_live, 0);
  sj_dlpack_release(managed, 0);
  EXPECT_EQ(context.wait().stats().bytes_live, 0);
}

TEST_F(DLPack, OnlyAConstantImportIsKeptPacked) {
  const Tensor x = Random({32, 256});
  for (const int32_t constant : {0, +SJ_DLPACK_CONSTANT}) {
    void* managed = nullptr;
    sj::check(sj_tensor_to_dlpack(Random({256, 512}).get(), 0, &managed));
    const Tensor weight =
        context.call(sj_tensor_from_dlpack, nullptr, managed, SJ_DLPACK_SHARE | constant);
    const int64_t before = context.wait().stats().bytes_live;
    for (int i = 0; i < 4; ++i) matmul(x, weight).wait();
    EXPECT_EQ(context.wait().stats().bytes_live - before >= int64_t{256} * 512 * 4, constant != 0);
  }
}

TEST_F(DLPack, ADenseCopyHasItsOwnMemoryAndCostsATemporaryNoLaunch) {
  const Tensor x = F32({1, 2, 3, 4}, {2, 2});
  const Tensor copy = Temporary(matrix_transpose(Temporary(x + 1))).dense_copy();
  EXPECT_EQ(Launches({copy}), 1);
  void* managed = nullptr;
  sj::check(sj_tensor_to_dlpack(copy.get(), SJ_DLPACK_SHARE, &managed));
  const auto* const data =
      static_cast<float*>(static_cast<formats::dlpack::Versioned*>(managed)->array.data);
  EXPECT_THAT(std::vector(data, data + 4), ElementsAre(2, 4, 3, 5));
  sj_dlpack_release(managed, 0);
}

class Safetensors : public Checked {
 protected:
  void Save(const char* name, const Tensor& x) const {
    sj_tensor* const handle = x.get();
    sj::check(sj_safetensors_save(path.c_str(), &name, &handle, 1, &name, &name, 1));
  }

  Tensor Load(const char* name) const {
    sj_safetensors* file = nullptr;
    sj::check(sj_safetensors_open(path.c_str(), &file));
    const std::unique_ptr<sj_safetensors, decltype(&sj_safetensors_close)> owned(
        file, sj_safetensors_close);
    return context.call(sj_safetensors_load, context.device(), file, name);
  }

  TemporaryFolder folder;
  std::string path = folder.path / "model.safetensors";
};

TEST_F(Safetensors, AFailedSaveLeavesTheOldFile) {
  Save("a \"quoted\" name", F32({1, 2}));
  EXPECT_FAILS(Save("w", take(F32({1}), I64({1}), 0)), SJ_ERROR_INDEX, "take");
  EXPECT_FAILS(Save("\xff", F32({1})), SJ_ERROR_VALUE, "UTF-8");
  EXPECT_THAT(Values(Load("a \"quoted\" name")), ElementsAre(1, 2));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path), {}), 1);
}

TEST_F(Safetensors, AnOpenFileGivesItsOwnValuesOrAnError) {
  for (const bool in_place : {false, true}) {
    Save("w", F32({3, 4}));
    const std::string other = ReadFile(path);
    Save("w", F32({1, 2}));
    std::filesystem::last_write_time(path, {});  // A clock's tick may be longer than this test.
    sj_safetensors* file = nullptr;
    sj::check(sj_safetensors_open(path.c_str(), &file));
    const auto load = [&] { return context.call(sj_safetensors_load, nullptr, file, "w"); };
    if (in_place) {
      WriteFile(path, other);
      EXPECT_FAILS(load(), SJ_ERROR_IO, "has been written to since it was opened");
    } else {
      Save("w", F32({3, 4}));
      EXPECT_THAT(Values(load()), ElementsAre(1, 2));
    }
    sj_safetensors_close(file);
  }
}

TEST_F(Safetensors, MustNameEachTensorOnceAndCoverTheirData) {
  const TemporaryFolder place;
  const auto open = [&](const char* second, const std::string& offsets, size_t data_bytes) {
    const std::string entry = R"(":{"dtype":"U8","shape":[2],"data_offsets":)";
    const std::string header = "{\"a" + entry + "[0,2]},\"" + second + entry + offsets + "}}";
    const uint64_t length = header.size();
    WriteFile(place.path / "file", std::string(reinterpret_cast<const char*>(&length), 8) + header +
                                       std::string(data_bytes, '\0'));
    sj_safetensors* file = nullptr;
    sj::check(sj_safetensors_open((place.path / "file").c_str(), &file));
    sj_safetensors_close(file);
  };
  EXPECT_NO_THROW(open("b", "[2,4]", 4));
  EXPECT_FAILS(open("a", "[2,4]", 4), SJ_ERROR_VALUE, "\"a\" twice");
  EXPECT_FAILS(open("b", "[1,3]", 3), SJ_ERROR_VALUE, "overlap", "at byte 1");
  EXPECT_FAILS(open("b", "[3,5]", 5), SJ_ERROR_VALUE, "gap, at byte 2");
  EXPECT_FAILS(open("b", "[2,4]", 5), SJ_ERROR_VALUE, "gap, at byte 4");
}

TEST_F(Safetensors, EveryTruncationAndChangedByteIsHandled) {
  Save("w", F32({1, 2, 3, 4}, {2, 2}));
  const std::string whole = ReadFile(path);
  for (size_t size = 0; size < whole.size(); ++size) {
    WriteFile(path, whole.substr(0, size));
    EXPECT_FAILS(Load("w"), SJ_ERROR_VALUE, path, "not a whole safetensors file");
    for (const char byte : {'9', '-', '[', '"', '\0'}) {
      WriteFile(path, std::string(whole).replace(size, 1, 1, byte));
      try {
        EXPECT_EQ(Load("w").element_count(), 4);
      } catch (const sj::Error& error) {
        EXPECT_THAT(error.code(), testing::AnyOf(SJ_ERROR_VALUE, SJ_ERROR_TYPE)) << error.what();
      }
    }
  }
}

}  // namespace
}  // namespace stitchjit::test
