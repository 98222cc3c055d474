#include "absl/strings/str_cat.h"
#include "ir/text.h"
#include "optimizer/optimize.h"
#include "optimizer/rewrites/simplify.h"
#include "optimizer/rewrites/sink_gathers.h"
#include "optimizer/rewrites/unify_sizes.h"
#include "tests/support/graph_parser.h"
#include "tests/support/testing.h"

namespace stitchjit::optimizer {
namespace {

using ir::ParseGraph;
using testing::ElementsAre;
using testing::IsEmpty;

std::string Unified(const char* text, const std::vector<int64_t>& slots, size_t guards = 0) {
  SizeClass size_class(slots);
  const ir::Graph graph = UnifySizes(ParseGraph(text), size_class);
  EXPECT_EQ(size_class.guards().size(), guards);
  return ToText(graph);
}

TEST(UnifySizes, FollowsOpsAndNotCoincidences) {
  EXPECT_EQ(Unified(R"(%0 = input f32[s0,s1] {0}
                       %1 = input f32[s2] {1}
                       %2 = add f32[s3,s4] %0 %1
                       %3 = reshape f32[s5] %2 {1,1}
                       return %3)",
                    {4, 4, 4, 4, 4, 16}),
            R"(%0 = input f32[s0,s1] {0}
%1 = input f32[s1] {1}
%2 = add f32[s0,s1] %0 %1
%3 = reshape f32[s0*s1] %2 {1,1}
return %3
)");
}

TEST(UnifySizes, GuardsASplitThatUndoesAMerge) {
  constexpr char kText[] = R"(%0 = input f32[s0,s1] {0}
                              %1 = reshape f32[s2] %0 {1,1}
                              %2 = reshape f32[s3,s4] %1 {1,1}
                              return %2)";
  EXPECT_THAT(Unified(kText, {2, 6, 12, 2, 6}, 1), testing::HasSubstr("%2 = reshape f32[s0,s1]"));
  EXPECT_THAT(Unified(kText, {2, 6, 12, 3, 4}, 0), testing::HasSubstr("%2 = reshape f32[s3,s4]"));
}

TEST(MergeDuplicates, MergesEqualOpsButNoTwoScalars) {
  EXPECT_EQ(ToText(RemoveDeadNodes(MergeDuplicates(ParseGraph(R"(
                %0 = constant f32[] (s0)
                %1 = constant f32[] (s1)
                %2 = subtract f32[] %0 %1
                %3 = subtract f32[] %0 %1
                %4 = subtract f32[] %1 %0
                %5 = add f32[] %3 %4
                return %2 %5)")))),
            R"(%0 = constant f32[] (s0)
%1 = constant f32[] (s1)
%2 = subtract f32[] %0 %1
%3 = subtract f32[] %1 %0
%4 = add f32[] %2 %3
return %2 %4
)");
}

TEST(SinkGathers, MovesOnlyAGatherOfOneElementALine) {
  const auto sunk = [](const std::string& count) {
    return ToText(
        RemoveDeadNodes(SinkGathers(ParseGraph(absl::StrCat(R"(
        %0 = input f32[s0,s1] {0}
        %1 = input f32[s0,1] {1}
        %2 = input i64[s0,)",
                                                            count, R"(] {2}
        %3 = divide f32[s0,s1] %0 %1
        %4 = take f32[s0,)",
                                                            count, R"(] %3 %2 {1,1} (s3,s4)
        return %4)")))));
  };
  EXPECT_THAT(
      sunk("1"),
      testing::EndsWith(
          "%3 = take f32[s0,1] %0 %2 {1,1} (s3,s4)\n%4 = divide f32[s0,1] %3 %1\nreturn %4\n"));
  EXPECT_THAT(sunk("s2"),
              testing::EndsWith("%4 = take f32[s0,s2] %3 %2 {1,1} (s3,s4)\nreturn %4\n"));
}

TEST(SinkGathers, CrossesAnyDepthAndRankButNoMatmulEpilogue) {
  EXPECT_THAT(ToText(RemoveDeadNodes(SinkGathers(ParseGraph(R"(
                  %0 = input f32[s0,s0] {0}
                  %1 = input f32[s0] {1}
                  %2 = input i64[s0,1] {2}
                  %3 = matmul f32[s0,s0] %0 %0
                  %4 = add f32[s0,s0] %3 %1
                  %5 = max f32[s0,1] %4 {1,2}
                  %6 = subtract f32[s0,s0] %4 %5
                  %7 = exp f32[s0,s0] %6
                  %8 = multiply f32[s0,s0] %7 %1
                  %9 = add f32[s0,s0] %8 %7
                  %10 = take f32[s0,1] %9 %2 {1,1} (s1,s2)
                  return %10)")))),
              testing::EndsWith(R"(%5 = max f32[s0,1] %4 {1,2}
%6 = take f32[s0,1] %4 %2 {1,1} (s1,s2)
%7 = subtract f32[s0,1] %6 %5
%8 = exp f32[s0,1] %7
%9 = broadcast_to f32[1,s0] %1
%10 = take f32[s0,1] %9 %2 {1,1} (s1,s2)
%11 = multiply f32[s0,1] %8 %10
%12 = add f32[s0,1] %11 %8
return %12
)"));
}

TEST(SinkGathers, StopsAtARescueAndAtAnEpilogueThatReadsAnotherReduction) {
  for (const char* const source : {"rescue f32[s0,s0] %0 %0 (s3)", "divide f32[s0,s0] %2 %3"}) {
    const ir::Graph graph = SinkGathers(ParseGraph(absl::StrCat(R"(%0 = input f32[s0,s0] {0}
                                                                   %1 = input i64[s0,1] {1}
                                                                   %2 = matmul f32[s0,s0] %0 %0
                                                                   %3 = sum f32[s0,1] %0 {1,2}
                                                                   %4 = )",
                                                                source, R"(
                                                                   %5 = take f32[s0,1] %4 %1 {1,1} (s1,s2)
                                                                   return %5)")));
    EXPECT_THAT(ToText(graph),
                testing::EndsWith("%5 = take f32[s0,1] %4 %1 {1,1} (s1,s2)\nreturn %5\n"));
  }
}

// For each kernel: whether its rows are unrolled. The graph starts with pixels, %0, and their
// planes, %1.
std::vector<bool> UnrolledKernels(const std::string& text, int64_t channels = 3) {
  const ir::Graph graph = ParseGraph(absl::StrCat(R"(%0 = input f32[s0,s1] {0}
                                                     %1 = permute_dims f32[s1,s0] %0 {1,0}
                                                  )",
                                                  text));
  std::vector<bool> unrolled;
  for (const Kernel& kernel : Optimize(graph, {5000, channels, 5000}, {}).kernels)
    unrolled.push_back(kernel.rows_as_columns);
  return unrolled;
}

TEST(InterchangeLoops, TakesAShortAxisWhereverThePlanesGo) {
  const char* const returned = "%2 = exp f32[s1,s0] %1\nreturn %2";
  EXPECT_THAT(UnrolledKernels(returned), ElementsAre(true));
  EXPECT_THAT(UnrolledKernels(returned, 5), ElementsAre(false));
  EXPECT_THAT(UnrolledKernels(R"(%2 = exp f32[s1,s0] %1
                                 %3 = input f32[s0,s2] {1}
                                 %4 = matmul f32[s1,s2] %2 %3
                                 return %4)"),
              ElementsAre(true, false));
  EXPECT_THAT(UnrolledKernels(R"(%2 = exp f32[s1,s0] %1
                                 %3 = tanh f32[s1,s0] %2
                                 return %2 %3)"),
              ElementsAre(true));
}

TEST(InterchangeLoops, GivesWayOnlyToAFusionThatSavesAStore) {
  const std::string reduced = R"(%2 = exp f32[s1,s0] %1
                                 %3 = sum f32[s1,1] %2 {1,2}
                                 %4 = max f32[s1,1] %2 {1,2}
                                 return %3 %4)";
  EXPECT_THAT(UnrolledKernels(reduced), ElementsAre(false));
  EXPECT_THAT(UnrolledKernels(reduced + " %2"), ElementsAre(true, false));
  EXPECT_THAT(UnrolledKernels(R"(%2 = sum f32[s0,1] %0 {1,2}
                                 %3 = permute_dims f32[1,s0] %2 {1,0}
                                 %4 = divide f32[s1,s0] %1 %3
                                 return %4)"),
              ElementsAre(true));
}

TEST(InterchangeLoops, KeepsDonation) {
  const Schedule schedule = Optimize(ParseGraph(R"(%0 = input f32[s0,s1] {0}
                                                   %1 = permute_dims f32[s1,s0] %0 {1,0}
                                                   %2 = input f32[s1,s0] {1}
                                                   %3 = add f32[s1,s0] %1 %2
                                                   return %3)"),
                                     {5000, 3}, {});
  EXPECT_TRUE(schedule.kernels[0].rows_as_columns);
  EXPECT_THAT(schedule.memory.donors, ElementsAre(ElementsAre(1)));
}

TEST(SeparateOutputs, DropsReshapesAndCopiesRepeats) {
  EXPECT_EQ(ToText(RemoveDeadNodes(SeparateOutputs(ParseGraph(R"(
                %0 = input f32[s0] {0}
                %1 = abs f32[s0] %0
                %2 = reshape f32[1,s0] %1 {1,2}
                return %2 %1)")))),
            R"(%0 = input f32[s0] {0}
%1 = abs f32[s0] %0
%2 = astype f32[s0] %1
return %1 %2
)");
}

TEST(SeparateOutputs, KeepsACopyOnlyOfAnInputOrAnotherOutput) {
  EXPECT_EQ(ToText(RemoveDeadNodes(SeparateOutputs(ParseGraph(R"(
                %0 = input f32[s0] {0}
                %1 = abs f32[s0] %0
                %2 = astype f32[s0] %1
                %3 = astype f32[s0] %2
                %4 = astype f32[s0] %0
                return %2 %3 %4)")))),
            R"(%0 = input f32[s0] {0}
%1 = abs f32[s0] %0
%2 = astype f32[s0] %1
%3 = astype f32[s0] %0
return %1 %2 %3
)");
}

TEST(IndexAlgebra, DividesOnlyWhereItMust) {
  IndexAlgebra algebra(3);
  const Polynomial a = Polynomial::Of(0);
  const Polynomial b = Polynomial::Of(1);
  const Polynomial c = Polynomial::Of(2);
  const Polynomial row = algebra.Loop(kByRow, a * b);
  const Polynomial column = algebra.Loop(kByColumn, c);
  const Index index = algebra.Split(row * c + column, {a, b, c});
  EXPECT_EQ(index[2], column);
  EXPECT_EQ(IndexAlgebra::Join(index, {a, b, c}), row * c + column);
  const Polynomial swapped = IndexAlgebra::Join({index[1], index[0], index[2]}, {b, a, c});
  EXPECT_THAT(algebra.ColumnDivisors(swapped), IsEmpty());
  EXPECT_EQ(algebra.SplitColumn(swapped).second, 1);
}

TEST(PlanMemory, ReusesTheRegionsOfASequence) {
  std::string text = "%0 = input f32[s0,s0] {0}\n";
  for (int i = 1; i <= 9; ++i)
    text += absl::StrCat("%", i, " = matmul f32[s0,s0] %0 %", i - 1, "\n");
  const Schedule schedule = Optimize(ParseGraph(text + "return %9"), {5}, {});
  EXPECT_EQ(schedule.steps.size(), 9);
  EXPECT_EQ(schedule.memory.regions.size(), 2);
}

TEST(PlanMemory, OverwritesOnlyWhatIsReadInPlace) {
  const Schedule schedule = Optimize(ParseGraph(R"(%0 = input f32[s0] {0}
                                                   %1 = input f32[s0] {1}
                                                   %2 = flip f32[s0] %0 {0}
                                                   %3 = add f32[s0] %2 %1
                                                   return %3)"),
                                     {5}, {});
  EXPECT_THAT(schedule.memory.donors, ElementsAre(ElementsAre(1)));
}

}  // namespace
}  // namespace stitchjit::optimizer
