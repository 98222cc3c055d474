/* Tensors to and from other libraries and files. */
#ifndef STITCHJIT_EXCHANGE_H_
#define STITCHJIT_EXCHANGE_H_

#include <stitchjit/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- DLPack ----
 *
 * `managed` is a DLManagedTensorVersioned*, or with SJ_DLPACK_LEGACY a DLManagedTensor*. */

enum {
  SJ_DLPACK_SHARE = 1, /* Use the same memory, which nobody may then write. The default copies. */
  SJ_DLPACK_LEGACY = 2,
  SJ_DLPACK_HOST = 4, /* Export to host memory, wherever the tensor is. */
  /* An import leaves `managed` to the caller, who keeps what it shares until all reads are done. */
  SJ_DLPACK_UNOWNED = 8,
  /* What an import shares never changes, so a packed form of it may be kept as long as it is. */
  SJ_DLPACK_CONSTANT = 16,
  SJ_DLPACK_NEVER_COPY = 32 /* An export that is to share fails if it cannot. */
};

/* Computes the tensor, and waits for it. Shared memory is marked read-only. It is a copy all the
 * same, and marked as one, if the tensor is complex, or has a layout that not every library takes.
 */
SJ_API sj_error* sj_tensor_to_dlpack(const sj_tensor* tensor, int32_t flags, void** managed);
/* The same, but for a tensor on a CUDA or HIP device it makes the consumer's stream wait in place
 * of the caller. `stream` is a CUstream or hipStream_t, and null is the default stream. */
SJ_API sj_error* sj_tensor_to_dlpack_on_stream(const sj_tensor* tensor, int32_t flags, void* stream,
                                               void** managed);
/* The DLDevice that a device's tensors are exported on. An OpenCL device gives copies on the host.
 */
SJ_API sj_error* sj_device_to_dlpack(const sj_device* device, int32_t* device_type,
                                     int32_t* device_id);
/* The stream that a CUDA or HIP device works in. Before a producer hands a tensor over, it has to
 * make this wait for it. */
SJ_API sj_error* sj_device_stream(sj_device* device, void** stream);

/* Takes `managed` over, unless it fails or is told not to. Sharing works as in sj_tensor_borrow,
 * and on a GPU too. With a null device, what is on a GPU stays there, and what is on the host goes
 * to the default device. */
SJ_API sj_tensor* sj_tensor_from_dlpack(sj_scope* s, sj_device* device, void* managed,
                                        int32_t flags);
/* Shares, but leaves `managed` to the caller, and calls `deleter` as sj_tensor_borrow does. It is
 * for a host that must choose where or when the producer's own deleter runs. */
SJ_API sj_tensor* sj_tensor_borrow_dlpack(sj_scope* s, sj_device* device, void* managed,
                                          int32_t flags, void (*deleter)(void* user), void* user);
/* Calls the deleter of one that nobody took. */
SJ_API void sj_dlpack_release(void* managed, int32_t flags);

/* ---- Safetensors files ---- */

/* Computes the tensors, and writes them with pairs of metadata. All text is UTF-8. Whatever
 * happens, the path holds either what it held or the whole new file. The format has no complex128.
 */
SJ_API sj_error* sj_safetensors_save(const char* path, const char* const* names,
                                     sj_tensor* const* tensors, int64_t count,
                                     const char* const* metadata_keys,
                                     const char* const* metadata_values, int64_t metadata_count);

typedef struct sj_safetensors sj_safetensors;

/* Reads and checks the header. The path may also be the JSON index of a sharded checkpoint, whose
 * shards lie in its folder, or a folder with one checkpoint. Shards then act as one file. */
SJ_API sj_error* sj_safetensors_open(const char* path, sj_safetensors** file);
SJ_API void sj_safetensors_close(sj_safetensors* file);
/* These list what it holds, by number from 0, and give null after the last. */
SJ_API const char* sj_safetensors_name(const sj_safetensors* file, int64_t number);
SJ_API const char* sj_safetensors_metadata_key(const sj_safetensors* file, int64_t number);
SJ_API const char* sj_safetensors_metadata_value(const sj_safetensors* file, int64_t number);
/* Reads one tensor into memory of its own. Floats of 8 or 4 bits become bfloat16, which holds them
 * exactly. It fails if the file has been written to since it was opened. */
SJ_API sj_tensor* sj_safetensors_load(sj_scope* s, sj_device* device, const sj_safetensors* file,
                                      const char* name);

/* ---- NumPy's .npy files ---- */

/* Computes the tensor, and writes it as sj_safetensors_save would. The format has no bfloat16. */
SJ_API sj_error* sj_npy_save(const char* path, const sj_tensor* tensor);
/* Reads an array of numbers, in either byte order and either order of axes. */
SJ_API sj_tensor* sj_npy_load(sj_scope* s, sj_device* device, const char* path);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_EXCHANGE_H_ */
