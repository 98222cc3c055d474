#include "optimizer/fusion/launch_limits.h"

#include <utility>

#include "ir/hash_tables.h"

namespace stitchjit::optimizer {
namespace {

// The most words that any kernel needs for its sizes, its grid and the number of its first block.
constexpr int kFixedWords = 12;

// An upper bound on the arguments that BuildGroup will pass.
class Tally {
 public:
  explicit Tally(const Inliner& inliner) : inliner_(inliner) {}

  void Add(const Statement& statement, const LoopBody& body) {
    arrays_.insert(statement.result);
    AddIndex(body.address);
    std::vector<ExprId> starts = {body.value};
    if (statement.multiplies()) starts = {body.factors[0].expr, body.factors[1].expr};
    for (const ExprId id : inliner_.Closure(std::move(starts), body.address)) {
      const Expr& expr = inliner_[id];
      if (expr.reads()) arrays_.insert(expr.id);
      if (expr.kind == Expr::Kind::kCheck) faults_.insert(expr.id);
      if (expr.kind == Expr::Kind::kScalar) ++numbers_;
      for (const Polynomial* const part : {&expr.index, &expr.stride, &expr.count}) AddIndex(*part);
    }
  }

  int64_t pointers() const { return std::ssize(arrays_) + std::ssize(faults_); }
  int64_t words() const { return kLaunchHeaderWords + kFixedWords + pointers() + numbers_; }

 private:
  // An index passes a coefficient for each product of loop variables, and a divisor for each
  // quotient.
  void AddIndex(const Polynomial& index) {
    if (index.terms().empty() || !indices_.insert(index).second) return;
    const IndexAlgebra& algebra = inliner_.algebra();
    HashSet<Polynomial> monomials;
    for (const Polynomial::Term& term : index.terms()) {
      Polynomial monomial = 1;
      for (const ir::Variable factor : term.factors) {
        const Atom& atom = algebra.atom(factor);
        if (atom.from_slots) continue;
        monomial *= Polynomial::Of(factor);
        if (atom.kind != Atom::Kind::kQuotient) continue;
        AddIndex(atom.numerator);
        AddIndex(atom.bound);
      }
      monomials.insert(std::move(monomial));
    }
    numbers_ += std::ssize(monomials);
  }

  const Inliner& inliner_;
  HashSet<int32_t> arrays_, faults_;
  HashSet<Polynomial> indices_;
  int64_t numbers_ = 0;
};

}  // namespace

bool FitsOneLaunch(LoopBodies& bodies, const Space& space, absl::Span<const StatementId> members,
                   const DeviceFacts& device) {
  if (!device.is_simt) return true;
  Tally tally(bodies.inliner());
  for (const StatementId id : members) tally.Add(bodies.statement(id), bodies.In(space, id));
  return tally.words() <= device.max_parameters && tally.pointers() <= device.max_pointers;
}

Roots SplitWideStatements(LoopBodies& bodies, Roots roots, const DeviceFacts& device) {
  if (!device.is_simt) return roots;
  const ir::Graph& graph = bodies.inliner().graph();
  const std::vector<Statement>& statements = bodies.loops().statements;
  for (StatementId id = 0; id < std::ssize(statements); ++id) {
    if (FitsOneLaunch(bodies, bodies.Natural(id), {id}, device)) continue;
    const auto& operands = graph[statements[id].node].operands;
    // A broadcast view is larger than its operand, so store what is under the views if possible.
    bool has_split = false;
    for (ir::NodeId operand : operands) {
      while (!roots[operand] && ClassOf(graph[operand].op) == ir::OpClass::kView)
        operand = graph[operand].operands[0];
      if (roots[operand] || graph[operand].operands.empty()) continue;
      roots[operand] = has_split = true;
    }
    if (has_split) continue;
    for (const ir::NodeId operand : operands) roots[operand] = true;
  }
  return roots;
}

}  // namespace stitchjit::optimizer
