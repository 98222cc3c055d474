#include "formats/json.h"

#include <set>
#include <vector>

#include "absl/strings/str_cat.h"

namespace stitchjit::formats {
namespace {

// Sees what a parsed object no longer shows, and bounds it before any memory is spent on it.
struct Check {
  static constexpr size_t kMaxDepth = 16;

  static bool null() { return true; }
  static bool boolean(bool) { return true; }
  static bool number_integer(int64_t) { return true; }
  static bool number_unsigned(uint64_t) { return true; }
  static bool number_float(double, const std::string&) { return true; }
  static bool string(const std::string&) { return true; }
  static bool binary(const Json::binary_t&) { return true; }
  static bool parse_error(size_t, const std::string&, const Json::exception&) { return false; }
  bool start_object(size_t) { return Open(); }
  bool start_array(size_t) { return Open(); }
  bool end_object() { return Close(); }
  bool end_array() { return Close(); }
  bool key(std::string& name) {
    if (keys.back().insert(name).second) return true;
    fault = absl::StrCat("has \"", name, "\" twice");
    return false;
  }

  bool Open() {
    keys.emplace_back();
    if (keys.size() > kMaxDepth) fault = absl::StrCat("is nested over ", kMaxDepth, " deep");
    return keys.size() <= kMaxDepth;
  }
  bool Close() {
    keys.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys;  // Of what is open.
  std::string fault = "is not a JSON object";
};

}  // namespace

Json ParseJsonObject(const std::string& text, absl::FunctionRef<void(const std::string&)> reject) {
  Check check;
  Json json = Json::sax_parse(text, &check) ? Json::parse(text, nullptr, false) : Json();
  if (!json.is_object()) reject(check.fault);
  return json;
}

}  // namespace stitchjit::formats
