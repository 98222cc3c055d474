#include <vector>

#include "bindings_c/boundary.h"
#include "bindings_c/lease.h"
#include "formats/checkpoint.h"
#include "formats/dlpack.h"
#include "formats/npy.h"
#include "formats/safetensors.h"

struct sj_safetensors : stitchjit::formats::Checkpoint {
  using Checkpoint::Checkpoint;
};

namespace {

using namespace stitchjit;
using namespace stitchjit::bindings_c;
namespace dlpack = formats::dlpack;

// Beside the flags of both directions, `always` has those of this one, and `if_shared` those that
// it takes only when it shares.
bool Copies(int32_t flags, int32_t always, int32_t if_shared) {
  const bool copies = (flags & SJ_DLPACK_SHARE) == 0;
  if ((flags & ~(SJ_DLPACK_SHARE | SJ_DLPACK_LEGACY | always | (copies ? 0 : if_shared))) != 0)
    Fail(ErrorCode::kValue, flags, " is not a set of SJ_DLPACK_ flags that go together here");
  return copies;
}

// Calls `use` with `managed` as the struct that the flags name.
auto AsFlagged(void* managed, int32_t flags, auto use) {
  if ((flags & SJ_DLPACK_LEGACY) != 0) return use(static_cast<dlpack::Legacy*>(managed));
  return use(static_cast<dlpack::Versioned*>(managed));
}

bool InRange(const auto& list, int64_t number) { return number >= 0 && number < std::ssize(list); }

void* Export(const sj_tensor* tensor, int32_t flags, std::optional<void*> stream) {
  const Tensor x = Required(Unwrap(tensor), "the tensor")->Read(false);
  return AsFlagged(nullptr, flags, [&]<typename Managed>(Managed*) -> void* {
    return dlpack::Export<Managed>(
        x, {Copies(flags, SJ_DLPACK_HOST, SJ_DLPACK_NEVER_COPY), (flags & SJ_DLPACK_HOST) != 0,
            stream, (flags & SJ_DLPACK_NEVER_COPY) != 0});
  });
}

using Deleter = void (*)(void*);

// Calls `deleter` once the memory is not needed, which for a copy is at once.
sj_tensor* Import(const char* function, sj_scope* s, sj_device* device, void* managed,
                  int32_t flags, Deleter deleter, void* user) {
  std::shared_ptr<Lease> lease;
  sj_tensor* const tensor = RunOp(function, s, [&](const Arguments& in) {
    const bool copies = Copies(flags, SJ_DLPACK_UNOWNED, SJ_DLPACK_CONSTANT);
    if (!copies) lease = std::make_shared<Lease>();
    return AsFlagged(Required(managed, "the DLPack tensor"), flags, [&](auto* given) {
      return dlpack::Import(*in.scope().default_place, device ? &in(device) : nullptr, given,
                            {copies, (flags & SJ_DLPACK_CONSTANT) != 0, lease});
    });
  });
  if (Unwrap(tensor)->failure() || deleter == nullptr) return tensor;
  if (lease) {
    lease->Arm(deleter, user);
  } else {
    deleter(user);
  }
  return tensor;
}

}  // namespace

sj_error* sj_tensor_to_dlpack(const sj_tensor* tensor, int32_t flags, void** managed) {
  return MakeInto(__func__, managed, "the result",
                  [&] { return Export(tensor, flags, std::nullopt); });
}

sj_error* sj_tensor_to_dlpack_on_stream(const sj_tensor* tensor, int32_t flags, void* stream,
                                        void** managed) {
  return MakeInto(__func__, managed, "the result", [&] { return Export(tensor, flags, stream); });
}

sj_error* sj_device_to_dlpack(const sj_device* device, int32_t* device_type, int32_t* device_id) {
  return CatchErrors(__func__, [&] {
    const dlpack::Device found = dlpack::DeviceOf(*Required(Unwrap(device), "the device"));
    *Required(device_type, "the place for the type") = found.type;
    *Required(device_id, "the place for the id") = found.number;
  });
}

sj_error* sj_device_stream(sj_device* device, void** stream) {
  return MakeInto(__func__, stream, "the stream", [&] {
    const devices::Device& found = *Required(Unwrap(device), "the device")->device;
    if (!found.driver() || !found.driver()->shares_memory())
      Fail(ErrorCode::kValue, found.name(), " is no CUDA or HIP device");
    return found.driver()->WorkStream();
  });
}

sj_tensor* sj_tensor_from_dlpack(sj_scope* s, sj_device* device, void* managed, int32_t flags) {
  const Deleter deleter = AsFlagged(managed, flags, []<typename Managed>(Managed*) -> Deleter {
    return [](void* done) { dlpack::Delete(static_cast<Managed*>(done)); };
  });
  const bool takes_over = (flags & SJ_DLPACK_UNOWNED) == 0;
  return Import(__func__, s, device, managed, flags, takes_over ? deleter : nullptr, managed);
}

sj_tensor* sj_tensor_borrow_dlpack(sj_scope* s, sj_device* device, void* managed, int32_t flags,
                                   void (*deleter)(void*), void* user) {
  return Import(__func__, s, device, managed, flags | SJ_DLPACK_SHARE, deleter, user);
}

void sj_dlpack_release(void* managed, int32_t flags) {
  AsFlagged(managed, flags, [](auto* given) { dlpack::Delete(given); });
}

sj_error* sj_safetensors_save(const char* path, const char* const* names, sj_tensor* const* tensors,
                              int64_t count, const char* const* metadata_keys,
                              const char* const* metadata_values, int64_t metadata_count) {
  return CatchErrors(__func__, [&] {
    CheckList(names, count, "names");
    CheckList(tensors, count, "tensors");
    CheckList(metadata_keys, metadata_count, "metadata_keys");
    CheckList(metadata_values, metadata_count, "metadata_values");
    std::vector<formats::NamedTensor> named(count);
    for (int64_t i = 0; i < count; ++i) {
      named[i] = {Required(names[i], "a name"),
                  Required(Unwrap(tensors[i]), "a tensor")->Read(false)};
    }
    formats::Metadata metadata(metadata_count);
    for (int64_t i = 0; i < metadata_count; ++i) {
      metadata[i] = {Required(metadata_keys[i], "a key"), Required(metadata_values[i], "a value")};
    }
    SaveSafetensors(Required(path, "the path"), std::move(named), metadata);
  });
}

sj_error* sj_safetensors_open(const char* path, sj_safetensors** file) {
  return MakeInto(__func__, file, "the file",
                  [&] { return new sj_safetensors(Required(path, "the path")); });
}

void sj_safetensors_close(sj_safetensors* file) { delete file; }

const char* sj_safetensors_name(const sj_safetensors* file, int64_t number) {
  return file && InRange(file->names(), number) ? file->names()[number].c_str() : nullptr;
}

const char* sj_safetensors_metadata_key(const sj_safetensors* file, int64_t number) {
  return file && InRange(file->metadata(), number) ? file->metadata()[number].first.c_str()
                                                   : nullptr;
}

const char* sj_safetensors_metadata_value(const sj_safetensors* file, int64_t number) {
  return file && InRange(file->metadata(), number) ? file->metadata()[number].second.c_str()
                                                   : nullptr;
}

sj_tensor* sj_safetensors_load(sj_scope* s, sj_device* device, const sj_safetensors* file,
                               const char* name) {
  STITCHJIT_OP(Required(file, "the file")->Load(in(device), Required(name, "the name")));
}

sj_error* sj_npy_save(const char* path, const sj_tensor* tensor) {
  return CatchErrors(__func__, [&] {
    formats::SaveNpy(Required(path, "the path"),
                     Required(Unwrap(tensor), "the tensor")->Read(false));
  });
}

sj_tensor* sj_npy_load(sj_scope* s, sj_device* device, const char* path) {
  STITCHJIT_OP(formats::LoadNpy(in(device), Required(path, "the path")));
}
