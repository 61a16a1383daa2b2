#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "cli/command.h"
#include "config/steps/spelling.h"
#include "model/status_macros.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

constexpr int kExitFailed = 1;
constexpr int kExitBadUsage = 2;

// CLI11 splits a positional "[a,b]" into two. Such a word after "--" is shielded from that by a
// final zero byte, which no real argument has.
std::vector<std::string> ShieldedWordsInReverse(std::vector<std::string> words) {
  for (auto word = std::ranges::find(words, "--"); word != words.end(); ++word) {
    if (word->starts_with('[')) word->push_back('\0');
  }
  return {words.rbegin(), words.rend()};
}

std::string Unshield(const std::string& word) { return word.substr(0, word.find('\0')); }

template <typename T>
CLI::Option* Declare(CLI::App& app, const Argument& argument, T* target) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::pair<std::string, std::string> names = absl::StrSplit(argument.names, ",!");
    CLI::Option* flag = app.add_flag(names.first, *target, argument.help);
    if (names.second.empty()) return flag;
    // CLI11's own opposites show in the help as "--name{false}". Of the two, the last given wins.
    app.add_flag_callback(
           names.second, [target] { *target = false; }, "The opposite of " + names.first)
        ->trigger_on_parse();
    return flag->trigger_on_parse();
  } else {
    CLI::Option* option = app.add_option(argument.names, *target, argument.help);
    // Otherwise a repeatable option would swallow the positional arguments after it.
    if (!option->get_positional()) option->allow_extra_args(false);
    return option->transform(Unshield);
  }
}

CLI::App* AddCommand(CLI::App& root, const CommandEntry& entry, Command& command) {
  const std::vector<std::string> words = absl::StrSplit(entry.name, ' ');
  CLI::App* parent = &root;
  if (words.size() > 1) {
    const auto groups =
        root.get_subcommands([&](const CLI::App* app) { return app->get_name() == words.front(); });
    parent = groups.empty()
                 ? root.add_subcommand(words.front(), "Commands for the " + words.front())
                       ->group(entry.section)
                       ->require_subcommand(1)
                 : groups.front();
  }
  CLI::App* app = parent->add_subcommand(words.back(), entry.summary)->group(entry.section);
  if (parent != &root && !entry.section.empty()) app->group("Commands");
  for (const Argument& argument : command.Arguments()) {
    CLI::Option* option =
        std::visit([&](auto* target) { return Declare(*app, argument, target); }, argument.target);
    option->required(argument.required);
    if (!argument.choices.empty()) option->check(CLI::IsMember(argument.choices));
  }
  return app;
}

// CLI11 would only list the words that it did not expect.
absl::Status CheckIsCommand(const CLI::App& root, const std::string& word) {
  std::vector<std::string> visible;
  for (const CLI::App* app : root.get_subcommands({})) {
    if (app->get_name() == word) return absl::OkStatus();
    if (!app->get_group().empty()) visible.push_back(app->get_name());
  }
  const std::optional<std::string> meant = config::Nearest(word, visible);
  return absl::InvalidArgumentError(absl::StrCat(
      "there is no command '", word, "'; ",
      meant ? absl::StrCat("did you mean '", *meant, "'?") : "`autoscaler --help` lists them"));
}

// Turns `help [COMMAND]` into `[COMMAND] --help`.
void RewriteHelp(std::vector<std::string>& words) {
  if (words.empty() || words.front() != "help") return;
  std::erase(words, "help");
  words.insert(std::ranges::find(words, "--"), "--help");
}

// The error comes last, where a long usage cannot push it off the screen.
int ShowUsage(const CLI::App& root, const CLI::Error& error) {
  std::cerr << root.help() << "error: " << Printable(error.what()) << '\n';
  return kExitBadUsage;
}

absl::StatusOr<int> ResolveAndRun(Command& command) {
  for (const Argument& argument : command.Arguments()) {
    if (argument.resolve) RETURN_IF_ERROR(argument.resolve());
  }
  return command.Run();
}

// A message may have several lines, but a word of the command line that it quotes adds none.
std::string WithWordsEscaped(absl::string_view message, std::span<char*> words) {
  std::vector<std::pair<std::string, std::string>> escapes = {{"\r\n", "\n"}, {"\t", " "}};
  for (absl::string_view word : words) {
    if (absl::StartsWith(word, "--")) word.remove_prefix(word.find('=') + 1);
    if (absl::StrContains(word, '\n')) escapes.emplace_back(word, Escaped(word));
  }
  return Printable(absl::StrReplaceAll(message, escapes));
}

int ExitStatus(absl::StatusOr<int> outcome, std::span<char*> words) {
  if (outcome.ok() && !std::cout.flush()) outcome = absl::DataLossError("cannot write the output");
  if (outcome.ok()) return *outcome;
  std::cerr << "error: " << WithWordsEscaped(outcome.status().message(), words) << '\n';
  return absl::IsInvalidArgument(outcome.status()) ? kExitBadUsage : kExitFailed;
}

}  // namespace

int RunCommandLine(int argc, char** argv) {
  CLI::App root("Launches and scales Ray clusters.", "autoscaler");
  root.set_version_flag("--version", "autoscaler " AUTOSCALER_VERSION);
  std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> commands;
  for (const CommandEntry& entry : AllCommands()) {
    std::unique_ptr<Command> command = entry.make();
    CLI::App* app = AddCommand(root, entry, *command);
    commands.emplace_back(app, std::move(command));
  }
  root.require_subcommand(0, 1);
  // After the commands, which would inherit it.
  root.footer("`autoscaler help COMMAND` explains a command and its flags.");
  std::vector<std::string> words(argv + 1, argv + argc);
  RewriteHelp(words);
  if (!words.empty() && !words.front().starts_with('-')) {
    const absl::Status known = CheckIsCommand(root, words.front());
    if (!known.ok()) return ExitStatus(known, {argv + 1, argv + argc});
  }
  try {
    root.parse(ShieldedWordsInReverse(std::move(words)));
  } catch (const CLI::RequiredError& error) {
    return ShowUsage(root, error);
  } catch (const CLI::ArgumentMismatch& error) {
    return ShowUsage(root, error);
  } catch (const CLI::ExtrasError& error) {
    root.exit(error);
    if (root.got_subcommand("submit")) std::cerr << "The script's own options go after --.\n";
    return kExitBadUsage;
  } catch (const CLI::ParseError& error) {
    return root.exit(error) == 0 ? 0 : kExitBadUsage;
  }
  for (const auto& [app, command] : commands) {
    if (app->parsed()) return ExitStatus(ResolveAndRun(*command), {argv + 1, argv + argc});
  }
  std::cerr << root.help();
  return kExitBadUsage;
}

}  // namespace autoscaler::cli
