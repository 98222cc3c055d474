#include "capture/program/frame.h"

#include <algorithm>

#include "capture/record/record.h"

namespace stitchjit::capture {

void RethrowFrom(const Call& call, const Error& error) {
  const std::string label = call.label.empty() ? "" : absl::StrCat(" (", call.label, ")");
  throw Error(error.code(), absl::StrCat(call.op, label, ": ", error.what()), error.os_code());
}

const Frame::Unrounded* Frame::unrounded(ValueId id) const {
  if (unrounded_.empty() || id == kAbsent || code_.constants[id]) return nullptr;
  const auto found = unrounded_.find(id);
  return found == unrounded_.end() ? nullptr : &found->second;
}

void Frame::SetUnrounded(ValueId id, Unrounded unrounded) {
  if (id != kAbsent) unrounded_.insert_or_assign(id, std::move(unrounded));
}

bool Frame::IsOutput(ValueId id) const { return std::ranges::count(code_.body.results, id) != 0; }

void Frame::Run(const Call& call) {
  try {
    const OpLabel op_label(call.interned_op, call.interned_label);
    call.run(*this, call);
  } catch (const EarlierError&) {
    throw;
  } catch (const Error& error) {
    RethrowFrom(call, error);
  }
}

std::vector<Value> Frame::Run(const Block& block, absl::Span<const Value> arguments) {
  if (arguments.size() != block.parameters.size()) {
    Fail(ErrorCode::kValue, "a block takes ", block.parameters.size(), " values, but got ",
         arguments.size());
  }
  for (size_t i = 0; i < arguments.size(); ++i) Set(block.parameters[i], arguments[i]);
  for (const Call& call : block.calls) {
    Run(call);
    // Drops dead values, since a sync in mid-run would store any that are still referenced.
    for (const ValueId id : call.last_uses) {
      values_[id] = {};
      if (!unrounded_.empty()) unrounded_.erase(id);
    }
  }
  std::vector<Value> results;
  results.reserve(block.results.size());
  for (const ValueId id : block.results) results.push_back((*this)[id]);
  if (unrounded_.empty()) return results;
  for (const Call& call : block.calls) {
    for (const ValueId id : call.results) unrounded_.erase(id);
  }
  return results;
}

}  // namespace stitchjit::capture
