// One run of a program: the values so far, and what its operators may use.
#pragma once

#include <optional>
#include <vector>

#include "capture/ops/random.h"
#include "capture/program/code.h"
#include "ir/hash_tables.h"

namespace stitchjit::capture {

class Frame {
 public:
  // The wider value that a narrow float was rounded from, which an operator may read in its place.
  struct Unrounded {
    Value value;
    bool is_cast;  // Whether the program asked for the rounding.
  };

  Frame(const Code& code, Place& place, Generator& generator)
      : code_(code), values_(code.constants.size()), place_(place), generator_(&generator) {}
  // For folding constants. Its random draws do not advance the program's generator.
  Frame(const Code& code, Place& place)
      : code_(code), values_(code.constants.size()), place_(place), seeded_(std::in_place, 0) {}

  Place& place() const { return place_; }
  // An operator that calls this is never folded into a constant.
  Generator& generator() {
    ++draws_;
    return seeded_ ? *seeded_ : *generator_;
  }
  // For an operator with a generator of its own. Returns `own`, except while folding constants.
  Generator& generator(Generator& own) {
    Generator& shared = generator();
    return generator_ ? own : shared;
  }
  // Makes the rest of this run draw from a new generator.
  void Seed(uint64_t seed) {
    ++draws_;
    seeded_.emplace(seed);
  }
  int64_t draws() const { return draws_; }

  // kAbsent reads as nothing, and is not written.
  const Value& operator[](ValueId id) const {
    return id == kAbsent ? nothing_ : code_.constants[id] ? code_.constants[id] : values_[id];
  }
  void Set(ValueId id, Value value) {
    if (id != kAbsent) values_[id] = std::move(value);
  }

  // Null if the value has none. Constants and the parameters of blocks never have one.
  const Unrounded* unrounded(ValueId id) const;
  void SetUnrounded(ValueId id, Unrounded unrounded);
  bool IsOutput(ValueId id) const;

  // Prefixes any error with the call's name.
  void Run(const Call& call);
  std::vector<Value> Run(const Block& block, absl::Span<const Value> arguments);

 private:
  const Code& code_;
  std::vector<Value> values_;
  HashMap<ValueId, Unrounded> unrounded_;
  const Value nothing_;
  Place& place_;
  Generator* generator_ = nullptr;
  std::optional<Generator> seeded_;
  int64_t draws_ = 0;
};

// Rethrows the error, prefixed with the call's op and label.
[[noreturn]] void RethrowFrom(const Call& call, const Error& error);

}  // namespace stitchjit::capture
