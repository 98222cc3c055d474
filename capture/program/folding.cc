#include "capture/program/folding.h"

#include <algorithm>

#include "capture/program/frame.h"
#include "capture/sync/sync.h"

namespace stitchjit::capture {
namespace {

class ConstantFolder {
 public:
  ConstantFolder(Code& code, Place& place)
      : code_(code), frame_(code, place), source_elements_(code.constants.size(), kVaries) {
    for (size_t id = 0; id < source_elements_.size(); ++id) {
      if (const Value& value = code.constants[id]) source_elements_[id] = StoredElements(value);
    }
  }

  // Whether the call's results have become constants.
  bool Fold(const Call& call) {
    const int64_t source_elements = SourceElements(call);
    if (source_elements == kVaries || !TryRun(call)) return false;
    const bool folds = std::ranges::all_of(call.results, [&](ValueId id) {
      if (id == kAbsent) return true;
      if (!frame_[id].known()) return IsWorthStoring(frame_[id], source_elements);
      // Folding would lose the unrounded value, and a known value is cheap to compute again.
      const Frame::Unrounded* const unrounded = frame_.unrounded(id);
      return unrounded == nullptr || unrounded->is_cast;
    });
    for (const ValueId id : call.results) {
      if (id == kAbsent) continue;
      const Value value = frame_[id];
      source_elements_[id] = folds ? StoredElements(value) : source_elements;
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

  // How many elements of constants the call depends on, or kVaries.
  int64_t SourceElements(const Call& call) const {
    bool varies = std::ranges::any_of(call.arguments, [](const Argument& argument) {
      return std::holds_alternative<Argument::Blocks>(argument.content);
    });
    varies |= call.op == "dense_copy";  // No two runs may share its memory.
    int64_t total = 0;
    ForEachUse(call, [&](ValueId id) {
      varies |= source_elements_[id] == kVaries;
      total = std::min(total + source_elements_[id], ir::kMaxElements);
    });
    return varies ? kVaries : total;
  }

  // A call that fails is not folded. It fails at run time instead, if a run reaches it.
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

  // Arithmetic on a few elements is cheaper to fuse into its users than to compile on its own.
  bool IsWorthStoring(const Value& value, int64_t source_elements) const {
    if (!value || value.is_sequence()) return false;
    const Tensor tensor = value.On(frame_.place());
    const std::lock_guard lock(tensor.place().context->lock());
    return !tensor.tape && !tensor.node->is_index_map &&
           !BaseOf(*tensor.node).is_fully_computed() && source_elements > Known::kMaxElements &&
           tensor.element_count() <= source_elements;
  }

  Code& code_;
  Frame frame_;
  std::vector<int64_t> source_elements_;  // By value.
};

}  // namespace

void FoldConstants(Code& code, Place& place) {
  {
    ConstantFolder folder(code, place);
    std::erase_if(code.body.calls, [&](const Call& call) { return folder.Fold(call); });
  }
  // Computes only the constants that a remaining call needs, so that the intermediates fuse.
  code.DropUnusedConstants();
  NodeRefs needed;
  for (const Value& value : code.constants) {
    if (value && !value.known() && !value.is_sequence()) needed.push_back(value.On(place).node);
  }
  Evaluate(needed);
}

}  // namespace stitchjit::capture
