#include "bindings_c/compiler/compiler.h"
#include "bindings_c/programs.h"
#include "formats/export/reader.h"
#include "formats/export/writer.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;

namespace {

formats::ExportRequest ToRequest(const sj_export_options* given) {
  formats::ExportRequest request;
  if (given == nullptr) return request;
  sj_export_options c;
  ReadVersioned(given, &c, sizeof c, offsetof(sj_export_options, targets) + sizeof c.targets);
  CheckList(c.ranges, c.range_count, "ranges");
  for (const sj_size_range& range : absl::MakeSpan(c.ranges, c.range_count)) {
    request.ranges.push_back({Required(range.name, "the name of a range"), range.low, range.high,
                              range.step == 0 ? 1 : range.step,
                              range.formula ? range.formula : ""});
  }
  if (c.targets) request.targets = c.targets;
  return request;
}

formats::Export::Options ToOptions(const sj_load_options* given) {
  formats::Export::Options options{std::nullopt, kHasCompiler};
  if (given == nullptr) return options;
  sj_load_options c;
  ReadVersioned(given, &c, sizeof c, offsetof(sj_load_options, target) + sizeof c.target);
  if (c.target) options.target = c.target;
  return options;
}

}  // namespace

bool sj_has_compiler(void) { return kHasCompiler; }

sj_error* sj_program_export(const sj_program* program, const char* path,
                            const sj_export_options* options) {
  return CatchErrors(__func__, [&] {
    const capture::Program& source = Required(program, "the program")->program;
    formats::ExportRequest request = ToRequest(options);
    request.release =
        absl::StrCat(SJ_VERSION / 1'000'000, ".", SJ_VERSION / 1000 % 1000, ".", SJ_VERSION % 1000);
    request.bind = BindOperator;
    request.make_planner = [&](const devices::NamedTarget& target) {
      return MakeExportPlanner(*source.place().context, target);
    };
    WriteExport(source, Required(path, "the path"), request);
  });
}

sj_error* sj_program_load(sj_device* device, const char* path, const sj_load_options* options,
                          sj_program** program) {
  return MakeInto(__func__, program, "the program", [&] {
    capture::Place& place = *Required(Unwrap(device), "the device");
    capture::Code code;
    auto file = std::make_shared<formats::Export>(Required(path, "the path"), place,
                                                  ToOptions(options), code);
    return new sj_program(std::move(code), place, std::move(file));
  });
}

const char* sj_program_target(const sj_program* program) {
  const bool has_one = program && program->file && !program->file->target().empty();
  return has_one ? program->file->target().c_str() : nullptr;
}

sj_error* sj_program_describe(const sj_program* program, sj_string** text) {
  return MakeInto(__func__, text, "the text", [&] {
    const capture::Code& code = Required(program, "the program")->program.code();
    std::string lines;
    for (const capture::Port& port : code.inputs)
      absl::StrAppend(&lines, "input   ", port.name, ": ", Describe(port), "\n");
    for (const capture::Port& port : code.outputs)
      absl::StrAppend(&lines, "output  ", port.name, ": ", Describe(port), "\n");
    return new sj_string{program->file ? lines + program->file->Describe() : lines};
  });
}
