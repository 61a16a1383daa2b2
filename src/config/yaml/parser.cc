#include "config/yaml/parser.h"

#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <optional>
#include <sstream>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "config/yaml/builder.h"

namespace autoscaler::config {
namespace {

constexpr size_t kExpansionFactor = 16;
constexpr size_t kBytesPerBracketedItem = 8;
constexpr int kMaxOpenBrackets = 2'000;

Position PositionOf(absl::string_view text, size_t offset) {
  const absl::string_view before = text.substr(0, offset);
  return {static_cast<int>(std::count(before.begin(), before.end(), '\n')) + 1,
          static_cast<int>(offset - (before.rfind('\n') + 1)) + 1};
}

// Refuses what yaml-cpp would misread, or would spend much memory on before its first event.
void ScreenText(absl::string_view text, size_t max_items) {
  int open_brackets = 0;
  size_t items = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (absl::ascii_iscntrl(letter) && letter != '\n' && letter != '\t') {
      throw YamlRefusal{PositionOf(text, i),
                        letter == '\0' ? "this is UTF-16 or binary, not UTF-8 text"
                                       : absl::StrFormat("control character 0x%02X", letter),
                        "Save the file as plain UTF-8 text"};
    }
    if (letter == '[' || letter == '{') ++open_brackets;
    if (letter == ']' || letter == '}') open_brackets = std::max(0, open_brackets - 1);
    items = open_brackets == 0 ? 0 : items + (letter == ',' ? 1 : 0);
    if (items >= max_items) {
      throw YamlRefusal{PositionOf(text, i),
                        absl::StrCat("more items within brackets than the limit of ", max_items),
                        "Use fewer"};
    }
    if (open_brackets > kMaxOpenBrackets) {
      throw YamlRefusal{PositionOf(text, i),
                        absl::StrCat("nested deeper than the limit of ", kMaxYamlDepth),
                        "Close the brackets"};
    }
  }
}

// yaml-cpp notices an unclosed quote only if the last line is not blank.
void EndWithComment(std::string& text) {
  const size_t last_line = text.rfind('\n') + 1;
  if (text.find_first_not_of(" \t", last_line) == std::string::npos) {
    text.replace(last_line, std::string::npos, "#");
  }
}

// Recognises debris from pasting: a Markdown fence, a // comment or a no-break space.
std::optional<YamlRefusal> PastingMistake(absl::string_view line, int number) {
  if (absl::StartsWith(line, "```")) {
    return YamlRefusal{{number, 1}, "this is a Markdown fence", "Remove the lines with ```"};
  }
  if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "//")) {
    return YamlRefusal{{number, 1}, "// does not start a comment", "Write # instead"};
  }
  if (const size_t colon = line.find(":\u00a0"); colon != absl::string_view::npos) {
    return YamlRefusal{{number, static_cast<int>(colon) + 2},
                       "a no-break space follows the colon",
                       "Type a plain space"};
  }
  return std::nullopt;
}

YamlRefusal Explain(const YAML::Exception& error, const YamlBuilder& builder,
                    absl::string_view text) {
  const Position position{error.mark.line + 1, error.mark.column + 1};
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    return {builder.last_position(), "a quote that opens after this point is never closed",
            "Close it"};
  }
  // The parser fails at the mistake or soon after it.
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (++number > position.line) break;
    if (number < builder.last_position().line) continue;
    if (auto refusal = builder.BadIndentation(number)) return *refusal;
    if (auto refusal = PastingMistake(line, number)) return *refusal;
  }
  return {position, absl::StrCat("not YAML: ", error.msg),
          "Check the indentation and brackets up to here, and quote text that holds \": \""};
}

std::vector<YamlNodePtr> ParseOrThrow(absl::string_view original, size_t max_bytes,
                                      Problems& problems) {
  if (original.size() > max_bytes) {
    throw YamlRefusal{{}, absl::StrCat("larger than the limit of ", max_bytes, " bytes"), ""};
  }
  std::string text =
      absl::StrReplaceAll(absl::StripPrefix(original, "\ufeff"), {{"\r\n", "\n"}, {"\r", "\n"}});
  ScreenText(text, max_bytes / kBytesPerBracketedItem);
  EndWithComment(text);
  YamlBuilder builder(text, max_bytes * kExpansionFactor, problems);
  // The byte order mark keeps yaml-cpp from guessing another encoding.
  std::istringstream stream("\ufeff" + text);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw Explain(error, builder, text);
  }
  return builder.documents();
}

}  // namespace

std::vector<YamlNodePtr> ParseYamlTrees(absl::string_view text, size_t max_bytes,
                                        Problems& problems) {
  try {
    return ParseOrThrow(text, max_bytes, problems);
  } catch (const YamlRefusal& refusal) {
    problems.ErrorAt(refusal.position, {}, refusal.message, refusal.fix);
    return {};
  }
}

}  // namespace autoscaler::config
