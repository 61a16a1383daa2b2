#include <iostream>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/commands/commands.h"
#include "support/shell.h"

namespace autoscaler::cli {
namespace {

// Offers flags after a dash. Elsewhere it offers commands or choices where there are any, and
// otherwise leaves the shell to offer files.
constexpr char kCompletionStart[] = R"(_autoscaler() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local typed="${COMP_WORDS[*]:1:COMP_CWORD-1} " flags='' words=''
  case $typed in
)";
constexpr char kCompletionEnd[] = R"(  esac
  [[ $current != -* ]] || words="$flags --help"
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _autoscaler autoscaler
)";

std::string CompletionOfCommand(const CommandEntry& entry) {
  const std::unique_ptr<Command> command = entry.make();
  std::vector<std::string> flags;
  std::string choices;
  for (const Argument& argument : command->Arguments()) {
    for (absl::string_view name : absl::StrSplit(argument.names, ',')) {
      name = absl::StripPrefix(name, "!");
      const bool is_flag = absl::StartsWith(name, "-");
      if (is_flag) flags.emplace_back(name);
      if (argument.choices.empty()) continue;
      absl::StrAppend(&choices, "      ",
                      is_flag ? absl::StrCat("[[ $previous != ", name, " ]] || ") : "",
                      "words=", ShellQuote(absl::StrJoin(argument.choices, " ")), "\n");
    }
  }
  return absl::StrCat("    ", ShellQuote(entry.name + " "),
                      "*)\n      flags=", ShellQuote(absl::StrJoin(flags, " ")), "\n", choices,
                      "      ;;\n");
}

std::string CompletionScript() {
  std::string script = kCompletionStart;
  // The commands of each command group, with the top-level commands under "".
  std::map<std::string, std::set<std::string>> followers = {{"", {"help"}}};
  for (const CommandEntry& entry : AllCommands()) {
    if (entry.section.empty()) continue;
    script += CompletionOfCommand(entry);
    const std::vector<std::string> words = absl::StrSplit(entry.name, ' ');
    followers[""].insert(words.front());
    if (words.size() > 1) followers[words.front()].insert(words.back());
  }
  followers["help"] = followers[""];
  for (const auto& [group, names] : followers) {
    absl::StrAppend(&script, "    ", ShellQuote(group + " "), ") ",
                    group.empty() ? "flags=--version " : "",
                    "words=", ShellQuote(absl::StrJoin(names, " ")), " ;;\n");
  }
  return script + kCompletionEnd;
}

class CompletionCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {{"SHELL", &shell_, "The shell that will read the script", true, {"bash", "zsh"}}};
  }

  absl::StatusOr<int> Run() override {
    if (shell_ == "zsh") std::cout << "autoload -Uz bashcompinit && bashcompinit\n";
    std::cout << CompletionScript();
    return 0;
  }

 private:
  std::string shell_;
};

}  // namespace

std::unique_ptr<Command> MakeCompletion() { return std::make_unique<CompletionCommand>(); }

}  // namespace autoscaler::cli
