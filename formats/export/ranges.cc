#include "formats/export/ranges.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace stitchjit::formats {
namespace {

using capture::Port;

// So that no formula overflows.
constexpr int64_t kMaxSize = int64_t{1} << 40;
constexpr int64_t kMaxFactor = int64_t{1} << 16;
constexpr size_t kMaxFreeSizes = 12;

std::string NameByPlace(const Port& input, size_t axis) {
  return absl::StrCat(input.name, ":", axis);
}

void Check(const SizeRange& range) {
  if (range.low < 0 || range.high < range.low || range.high > kMaxSize || range.step < 1) {
    Fail(ErrorCode::kValue, "the range of \"", range.name, "\" goes from ", range.low, " to ",
         range.high, " in steps of ", range.step, ", but must go upwards, between 0 and 2^40");
  }
}

// A name that gives a position comes first, so that it can tell apart two axes with the same name.
const SizeRange* RangeOf(const std::vector<SizeRange>& ranges, const Port& input, size_t axis) {
  auto found = std::ranges::find(ranges, NameByPlace(input, axis), &SizeRange::name);
  const std::string& name = input.axes.value()[axis].name;
  if (found == ranges.end() && !name.empty())
    found = std::ranges::find(ranges, name, &SizeRange::name);
  return found == ranges.end() ? nullptr : &*found;
}

// Each range must have a unique name, and match an axis. Each dynamic axis must have a range.
void CheckNames(const std::vector<Port>& inputs, const std::vector<SizeRange>& ranges) {
  std::set<std::string> sizes, missing, used, given;
  for (const Port& input : inputs) {
    if (!input.dtype || !input.axes) {
      Fail(ErrorCode::kValue, "the input \"", input.name, "\" is ", Describe(input),
           ", and cannot be compiled for without a dtype and a rank");
    }
    for (size_t axis = 0; axis < input.axes->size(); ++axis) {
      const auto& [size, own_name] = (*input.axes)[axis];
      if (size != Port::kDynamic) continue;
      const SizeRange* const range = RangeOf(ranges, input, axis);
      const std::string name = own_name.empty() ? NameByPlace(input, axis) : own_name;
      sizes.insert(name);
      range ? used.insert(range->name) : missing.insert(name);
    }
  }
  const auto quoted = [](const std::set<std::string>& names) {
    return names.empty() ? "none" : absl::StrCat("\"", absl::StrJoin(names, "\", \""), "\"");
  };
  for (const SizeRange& range : ranges) {
    if (!given.insert(range.name).second)
      Fail(ErrorCode::kValue, "the range of \"", range.name, "\" is given twice");
    if (!used.contains(range.name)) {
      Fail(ErrorCode::kValue, "there is no dynamic size \"", range.name, "\"; the program has ",
           quoted(sizes));
    }
  }
  if (!missing.empty()) Fail(ErrorCode::kValue, "these sizes need a range: ", quoted(missing));
}

}  // namespace

std::string Describe(const SizeRange& range) {
  if (!range.formula.empty()) return absl::StrCat(range.name, " = ", range.formula);
  return absl::StrCat(range.name, " from ", range.low, " to ", range.high,
                      range.step == 1 ? "" : absl::StrCat(" in steps of ", range.step));
}

SizeSpace::SizeSpace(std::vector<Port> inputs, const std::vector<SizeRange>& ranges)
    : inputs_(std::move(inputs)) {
  CheckNames(inputs_, ranges);
  for (const SizeRange& range : ranges) {
    if (range.formula.empty()) Check(free_.emplace_back(range));
  }
  if (free_.size() > kMaxFreeSizes)
    Fail(ErrorCode::kValue, free_.size(), " sizes vary freely, but at most ", kMaxFreeSizes,
         " may");
  sources_.resize(free_.size());
  for (const Port& input : inputs_) {
    std::vector<Axis>& axes = axes_.emplace_back();
    for (const Port::Axis& given : input.axes.value()) {
      Axis axis{"", ir::Shape(free_.size() + 1)};
      if (given.size != Port::kDynamic) {
        axis.factors.back() = given.size;
      } else if (const SizeRange& range = *RangeOf(ranges, input, axes.size());
                 !range.formula.empty()) {
        axis = Parse(range);
      } else {
        const size_t which = std::ranges::find(free_, range.name, &SizeRange::name) - free_.begin();
        axis.name = range.name;
        axis.factors[which] = 1;
        sources_[which] = {axes_.size() - 1, axes.size()};
      }
      axes.push_back(std::move(axis));
    }
  }
}

SizeSpace::Axis SizeSpace::Parse(const SizeRange& range) const {
  Axis axis{absl::StrCat(range.name, " = ", range.formula), ir::Shape(free_.size() + 1)};
  for (const absl::string_view term : absl::StrSplit(range.formula, '+')) {
    size_t which = free_.size();
    int64_t product = 1;
    bool valid = true;
    for (const absl::string_view part : absl::StrSplit(term, '*')) {
      const std::string word(absl::StripAsciiWhitespace(part));
      const size_t found = std::ranges::find(free_, word, &SizeRange::name) - free_.begin();
      int32_t number = 1;
      valid &= found < free_.size() ? std::exchange(which, found) == free_.size()
                                    : absl::SimpleAtoi(word, &number);
      valid &= !__builtin_mul_overflow(product, number, &product);
    }
    const int64_t most = which < free_.size() ? kMaxFactor : kMaxSize;
    if (!valid || __builtin_add_overflow(axis.factors[which], product, &axis.factors[which]) ||
        axis.factors[which] > most || axis.factors[which] < -most) {
      Fail(ErrorCode::kValue, "in ", axis.name, ", the term \"", absl::StripAsciiWhitespace(term),
           "\" is not an integer, a size that has a range, or a small multiple of one");
    }
  }
  return axis;
}

ir::Shape SizeSpace::ShapeOf(size_t input, ir::Integers sizes) const {
  ir::Shape shape;
  for (const Axis& axis : axes_[input]) {
    int64_t& size = shape.emplace_back(axis.factors.back());
    for (size_t i = 0; i < sizes.size(); ++i) size += axis.factors[i] * sizes[i];
  }
  return shape;
}

std::string SizeSpace::Describe(ir::Integers sizes) const {
  std::string text;
  for (size_t i = 0; i < sizes.size(); ++i)
    absl::StrAppend(&text, i == 0 ? "" : ", ", free_[i].name, "=", sizes[i]);
  return text;
}

std::optional<std::string> SizeSpace::Complaint(absl::Span<const capture::Tensor> inputs) const {
  const auto about = [&](size_t input, size_t axis) {
    return absl::StrCat("axis ", axis, " of the input \"", inputs_[input].name, "\" has size ",
                        inputs[input].shape()[axis], ", but the export is for ");
  };
  ir::Shape sizes;
  for (const SizeRange& range : free_) {
    const auto [input, axis] = sources_[sizes.size()];
    const int64_t size = sizes.emplace_back(inputs[input].shape()[axis]);
    if (size < range.low || size > range.high || (size - range.low) % range.step != 0)
      return about(input, axis) + formats::Describe(range);
  }
  for (size_t input = 0; input < inputs.size(); ++input) {
    const ir::Shape expected = ShapeOf(input, sizes);
    for (size_t axis = 0; axis < expected.size(); ++axis) {
      if (inputs[input].shape()[axis] == expected[axis]) continue;
      return absl::StrCat(about(input, axis), axes_[input][axis].name, ", which is ",
                          expected[axis], " here");
    }
  }
  return std::nullopt;
}

}  // namespace stitchjit::formats
