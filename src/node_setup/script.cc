#include "node_setup/script.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "support/digest.h"
#include "support/shell.h"

namespace autoscaler::node_setup {
namespace {

// The full text for bash. The line break ends a comment or a here-document at the script's end.
std::string TextForBash(absl::string_view script, Shell shell) {
  if (shell == Shell::kPlain) return std::string(script);
  return absl::StrCat("source ~/.bashrc; export OMP_NUM_THREADS=1 PYTHONWARNINGS=ignore; (:; ",
                      script, "\n)", shell == Shell::kLogin ? " <&5 >&6 2>&7 5<&- 6>&- 7>&-" : "");
}

std::string CallBash(absl::string_view text, Shell shell) {
  return absl::StrCat(
      shell == Shell::kPlain ? "bash -c " : "bash --login -c -i ", ShellQuote(text),
      shell == Shell::kLogin ? " 5<&0 6>&1 7>&2 </dev/null >/dev/null 2>&1 bash" : "");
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

std::string InShell(absl::string_view script, Shell shell) {
  return CallBash(TextForBash(script, shell), shell);
}

std::string InQuietLoginShell(absl::string_view script) { return InShell(script, Shell::kLogin); }

PrivateScript InShellPrivately(absl::string_view script, Shell shell) {
  // /dev/shm is in memory, and can be written to when the disk is full or the image is read-only.
  const std::string name_folder = absl::StrCat(
      "_folder=/dev/shm; [ -w $_folder ] || _folder=/tmp; _folder+=/autoscaler-", RandomHex(16));
  // mkdir fails if another user, who saw the name in `ps`, has put anything there.
  constexpr absl::string_view kStore =
      "; umask 077; mkdir $_folder || exit; cat >$_folder/script || { rm -rf $_folder; exit 1; }";
  // `command` passes over an alias or a function that the user's profile has for rm.
  constexpr absl::string_view kRun = R"sh(; _text=$(<"$_folder/script") || exit; )sh"
                                     R"sh(command rm -rf "$_folder"; )sh"
                                     R"sh(eval "unset _folder _text; $_text")sh";
  return {.text = TextForBash(script, shell),
          .store = CallBash(absl::StrCat(name_folder, kStore), Shell::kPlain),
          .run = CallBash(absl::StrCat(name_folder, kRun), shell)};
}

}  // namespace autoscaler::node_setup
