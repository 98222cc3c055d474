#include "capture/program/folding.h"

#include <algorithm>

#include "capture/program/frame.h"
#include "capture/sync/sync.h"

namespace stitchjit::capture {
namespace {

class Folder {
 public:
  Folder(Code& code, Place& place)
      : code_(code), frame_(code, place), behind_(code.constants.size(), kVaries) {
    for (size_t id = 0; id < behind_.size(); ++id) {
      if (const Value& value = code.constants[id]) behind_[id] = StoredElements(value);
    }
  }

  // Whether the call's results have become constants.
  bool Fold(const Call& call) {
    const int64_t behind = ElementsBehind(call);
    if (behind == kVaries || !TryRun(call)) return false;
    const bool folds = std::ranges::all_of(call.results, [&](ValueId id) {
      if (id == kAbsent) return true;
      if (!frame_[id].known()) return IsWorthStoring(frame_[id], behind);
      // A constant keeps only its rounded value, and a known one costs little to compute again.
      const Frame::Unrounded* const unrounded = frame_.unrounded(id);
      return unrounded == nullptr || unrounded->is_cast;
    });
    for (const ValueId id : call.results) {
      if (id == kAbsent) continue;
      const Value value = frame_[id];
      behind_[id] = folds ? StoredElements(value) : behind;
      if (!folds) continue;
      code_.constants[id] = value.known() ? Value::Constant(frame_.place(), *value.known())
                                          : Value(value.On(frame_.place()).Detached());
    }
    return folds;
  }

 private:
  static constexpr int64_t kVaries = -1;

  static int64_t StoredElements(const Value& value) {
    return value.is_sequence() ? 0 : ir::ElementCount(value.shape());
  }

  // How many elements of constants the call reads, or kVaries.
  int64_t ElementsBehind(const Call& call) const {
    bool varies = std::ranges::any_of(call.arguments, [](const Argument& argument) {
      return std::holds_alternative<Argument::Blocks>(argument.content);
    });
    varies |= call.op == "dense_copy";  // No two runs may share its memory.
    int64_t total = 0;
    ForEachUse(call, [&](ValueId id) {
      varies |= behind_[id] == kVaries;
      total = std::min(total + behind_[id], ir::kMaxElements);
    });
    return varies ? kVaries : total;
  }

  // A call that fails is left to fail in each run, which may not reach it.
  bool TryRun(const Call& call) {
    const int64_t draws = frame_.draws();
    try {
      frame_.Run(call);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kInterrupted) throw;
      return false;
    }
    return frame_.draws() == draws;
  }

  // A little arithmetic fuses into its users for less than a kernel of its own takes to compile.
  bool IsWorthStoring(const Value& value, int64_t behind) const {
    if (!value || value.is_sequence()) return false;
    const Tensor tensor = value.On(frame_.place());
    const std::lock_guard lock(tensor.place().context->lock());
    return !tensor.tape && !tensor.node->is_index_map && !BaseOf(*tensor.node).is_settled() &&
           behind > Known::kMaxElements && tensor.element_count() <= behind;
  }

  Code& code_;
  Frame frame_;
  std::vector<int64_t> behind_;  // By value.
};

}  // namespace

void FoldConstants(Code& code, Place& place) {
  {
    Folder folder(code, place);
    std::erase_if(code.body.calls, [&](const Call& call) { return folder.Fold(call); });
  }
  // Only those that a remaining call needs: the steps between them fuse.
  code.DropUnusedConstants();
  NodeRefs needed;
  for (const Value& value : code.constants) {
    if (value && !value.known() && !value.is_sequence()) needed.push_back(value.On(place).node);
  }
  Evaluate(needed);
}

}  // namespace stitchjit::capture
