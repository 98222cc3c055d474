#include <gmock/gmock.h>

#include <random>
#include <set>
#include <thread>

#include "bindings_common/context.h"
#include "bindings_common/functions.h"

namespace stitchjit::common {
namespace {

Object Ones(int64_t count) {
  return Object(
      sj_ones(Caller::OfThisThread().scope(), DeviceNamed(nullptr), SJ_FLOAT32, &count, 1));
}

int64_t Send(Handles& handles, std::string_view name, const std::vector<Cell>& arguments) {
  struct {
    Request request;
    std::array<Cell, 32> cells;
  } message = {{FindFunction(name), 1, std::ssize(arguments)}, {}};
  std::ranges::copy(arguments, message.cells.begin());
  return Run(message.request, {}, handles, Caller::OfThisThread());
}

TEST(Handles, AreNeverGivenOutTwice) {
  Handles handles;
  std::set<int64_t> seen;
  for (int i = 0; i < 100; ++i) {
    const int64_t handle = handles.Add(Ones(1));
    for (const int64_t stale : seen) handles.Close(stale);
    EXPECT_TRUE(handles.IsOpen(handle));
    EXPECT_TRUE(seen.insert(handle).second);
    handles.Close(handle);
  }
  EXPECT_EQ(handles.open_count(), 0);
}

TEST(Handles, ACloseMayRaceWithACall) {
  Handles handles;
  std::atomic<int64_t> shared = handles.Add(Ones(3));
  const std::jthread closer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) handles.Close(shared.exchange(handles.Add(Ones(3))));
  });
  for (int i = 0; i < 20'000; ++i) {
    const int64_t outcome = Send(handles, "tanh", {{Kind::kHandle, shared}});
    if (outcome == kFailed) {
      ASSERT_EQ(Caller::OfThisThread().reply.cells()[0].value, kErrorClosed);
    } else {
      ASSERT_EQ(sj_tensor_element_count(handles.Find(outcome).As<sj_tensor>()), 3);
      handles.Close(outcome);
    }
  }
}

TEST(Requests, OfAnyContentGiveATensorOrAnErrorOfTheCallers) {
  Handles handles;
  sj_generator* generator = nullptr;
  Check(sj_generator_create(0, &generator));
  const std::array known = {handles.Add(Ones(3)), handles.Add(Ones(1)),
                            handles.Add(Object(generator))};
  std::mt19937 random(0);
  const auto cell = [&]() -> Cell {
    if (random() % 3 == 0) return {Kind::kHandle, known[random() % known.size()]};
    return {static_cast<Kind>(random() % 8), static_cast<int64_t>(random() % 6) - 2};
  };
  int successes = 0;
  for (const Function& op : OpFunctions()) {
    if (op.name == "npy_load") continue;
    for (int i = 0; i < 300; ++i) {
      std::vector<Cell> arguments(random() % 12);
      std::ranges::generate(arguments, cell);
      const int64_t outcome = Send(handles, op.name, arguments);
      ASSERT_TRUE(outcome > 0 || Caller::OfThisThread().reply.cells()[0].value != SJ_ERROR_INTERNAL)
          << op.name;
      successes += outcome > 0;
      handles.Close(outcome);
      if (outcome != kReplied) continue;
      for (const Cell& result : Caller::OfThisThread().reply.cells()) handles.Close(result.value);
    }
  }
  EXPECT_GT(successes, 5000);
  EXPECT_EQ(handles.open_count(), std::ssize(known));
}

}  // namespace
}  // namespace stitchjit::common
