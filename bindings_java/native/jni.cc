// The native methods of dev.stitchjit.Native. They never call back into Java, so no thread of the
// library's has to join the VM.
#include <jni.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <new>
#include <unordered_map>

#include "bindings_common/context.h"
#include "bindings_common/functions.h"

namespace {

using namespace stitchjit::common;

// The tokens of watched tensors that have been computed, or have failed.
class ReadyQueue {
 public:
  void Push(jlong token) {
    const std::lock_guard lock(mutex_);
    tokens_.push_back(token);
    pushed_.notify_one();
  }

  jlong Pop() {
    std::unique_lock lock(mutex_);
    pushed_.wait(lock, [&] { return !tokens_.empty(); });
    const jlong token = tokens_.front();
    tokens_.pop_front();
    return token;
  }

 private:
  std::mutex mutex_;
  std::condition_variable pushed_;
  std::deque<jlong> tokens_;
};

// One for each Java thread. A thread_local would keep this library loaded until its thread ended.
class Callers {
 public:
  Caller* Open() {
    const std::lock_guard lock(mutex_);
    auto caller = std::make_unique<Caller>();
    return all_.try_emplace(caller.get(), std::move(caller)).first->second.get();
  }

  void Close(Caller* caller) {
    const std::lock_guard lock(mutex_);
    all_.erase(caller);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<Caller*, std::unique_ptr<Caller>> all_;
};

// What a class loader owns. It is not destroyed at exit, as daemon threads may still be calling.
struct State {
  Handles handles;
  ReadyQueue ready;
  Callers callers;
};
State* state = nullptr;

template <typename T>
T* At(jlong address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM*, void*) {
  state = new (std::nothrow) State;
  return state ? JNI_VERSION_10 : JNI_ERR;
}

// The class loader has been collected, so no thread is calling, or is waiting for a tensor.
extern "C" JNIEXPORT void JNICALL JNI_OnUnload(JavaVM*, void*) {
  delete std::exchange(state, nullptr);
  ReleaseContext();
}

#define NATIVE(result, name) extern "C" JNIEXPORT result JNICALL Java_dev_stitchjit_Native_##name

NATIVE(jint, find)(JNIEnv* env, jclass, jstring name) {
  const char* const text = env->GetStringUTFChars(name, nullptr);
  if (text == nullptr) return -1;
  const jint number = FindFunction(text);
  env->ReleaseStringUTFChars(name, text);
  return number;
}

NATIVE(jlong, address)(JNIEnv* env, jclass, jobject direct_buffer) {
  return reinterpret_cast<jlong>(env->GetDirectBufferAddress(direct_buffer));
}

// 0 if there is no memory.
NATIVE(jlong, openCaller)(JNIEnv*, jclass) {
  try {
    return reinterpret_cast<jlong>(state->callers.Open());
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

NATIVE(void, closeCaller)(JNIEnv*, jclass, jlong caller) {
  state->callers.Close(At<Caller>(caller));
}

// The bulk is at an offset in a primitive array, or without one at an address.
NATIVE(jlong, run)(JNIEnv* env, jclass, jlong caller, jlong request, jarray array, jlong offset,
                   jlong bytes) {
  const auto run = [&](std::byte* bulk) {
    return Run(*At<const Request>(request), {bulk, static_cast<size_t>(bytes)}, state->handles,
               *At<Caller>(caller));
  };
  if (array == nullptr) return run(At<std::byte>(offset));
  void* const elements = env->GetPrimitiveArrayCritical(array, nullptr);
  if (elements == nullptr) return kNothing;  // An exception is pending.
  const jlong outcome = run(static_cast<std::byte*>(elements) + offset);
  env->ReleasePrimitiveArrayCritical(array, elements, 0);
  return outcome;
}

NATIVE(jbyteArray, reply)(JNIEnv* env, jclass, jlong caller) {
  const std::span<const Cell> cells = At<Caller>(caller)->reply.cells();
  const auto bytes = static_cast<jsize>(cells.size_bytes());
  jbyteArray copy = env->NewByteArray(bytes);
  if (copy) env->SetByteArrayRegion(copy, 0, bytes, reinterpret_cast<const jbyte*>(cells.data()));
  return copy;
}

NATIVE(void, close)(JNIEnv*, jclass, jlong handle) { state->handles.Close(handle); }

NATIVE(void, closeAll)(JNIEnv* env, jclass, jlongArray numbers, jint count) {
  std::array<int64_t, 256> some;
  for (jint first = 0; first < count; first += some.size()) {
    const jint length = std::min<jint>(some.size(), count - first);
    env->GetLongArrayRegion(numbers, first, length, some.data());
    state->handles.Close(std::span(some).first(length));
  }
}

NATIVE(jlong, bytes)(JNIEnv*, jclass) { return BufferBytes(); }

// The token is queued whatever happens. A read then finds the error, if there is one.
NATIVE(void, watch)(JNIEnv*, jclass, jlong handle, jlong token) {
  const auto finish = [](void* user, sj_error* error) {
    sj_error_release(error);
    state->ready.Push(reinterpret_cast<jlong>(user));
  };
  const Object tensor = state->handles.Find(handle);
  if (sj_error* const error = sj_tensor_when_ready(tensor.As<sj_tensor>(), finish, At<void>(token)))
    finish(At<void>(token), error);
}

NATIVE(jlong, nextReady)(JNIEnv*, jclass) { return state->ready.Pop(); }
