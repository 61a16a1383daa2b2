#include "node_setup/script.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "support/shell.h"

namespace autoscaler::node_setup {
namespace {

// The line break ends a comment or a here-document at the end of the script.
std::string LoginBash(absl::string_view script, absl::string_view redirections) {
  return absl::StrCat("bash --login -c -i ",
                      ShellQuote(absl::StrCat(
                          "source ~/.bashrc; export OMP_NUM_THREADS=1 PYTHONWARNINGS=ignore; (:; ",
                          script, "\n)", redirections)));
}

}  // namespace

std::string Exports(const Variables& variables) {
  std::string text;
  for (const auto& [name, value] : variables) {
    absl::StrAppend(&text, "export ", name, "=", ShellQuote(value), "; ");
  }
  return text;
}

std::string FromHome(absl::string_view path) {
  if (path == "~") return ".";
  if (absl::StartsWith(path, "/")) return std::string(path);
  return absl::StrCat("./", absl::StripPrefix(path, "~/"));
}

std::string InLoginShell(absl::string_view script) { return LoginBash(script, ""); }

std::string InQuietLoginShell(absl::string_view script) {
  return absl::StrCat(LoginBash(script, " <&5 >&6 2>&7 5<&- 6>&- 7>&-"),
                      " 5<&0 6>&1 7>&2 </dev/null >/dev/null 2>&1 bash");
}

}  // namespace autoscaler::node_setup
