#include <filesystem>

#include "absl/strings/str_cat.h"
#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/session.h"
#include "launcher/transfer.h"
#include "model/status_macros.h"
#include "support/files.h"
#include "support/shell.h"

namespace autoscaler::cli {
namespace {

class SubmitCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithJob(
        session_,
        {
            {"SCRIPT", &script_, "The Python file to upload to the home folder and run", true},
            {"ARGS", &script_arguments_, "Its arguments, after --"},
            {"--args", &argument_text_, "Its arguments as shell text"},
            {"--extra-screen-args", &screen_options_, "Options for screen, as shell text"},
        });
  }

  absl::StatusOr<int> Run() override {
    if (!script_arguments_.empty() && !argument_text_.empty()) {
      return absl::InvalidArgumentError(
          "give the script's arguments after -- or in --args, not both");
    }
    if (!screen_options_.empty() && !session_.screen) {
      return absl::InvalidArgumentError("--extra-screen-args goes with --screen");
    }
    const std::filesystem::path script = ExpandHome(script_);
    if (std::error_code error; !std::filesystem::is_regular_file(script, error)) {
      return absl::InvalidArgumentError(absl::StrCat("there is no file ", script_));
    }
    ASSIGN_OR_RETURN(launcher::SessionNode head, session_.Open(/*update=*/true));
    // A head without SSH sees the script where it is.
    std::string on_head = ShellQuote(absolute(script).string());
    if (head.ssh) {
      const std::string name = script.filename();
      on_head = R"("$HOME"/)" + ShellQuote(name);
      // --ignore-times: rsync would skip an edit that keeps the size and the mtime in seconds.
      RETURN_IF_ERROR(launcher::Transfer(*head.ssh, launcher::Direction::kUp,
                                         {.source = script,
                                          .target = "~/" + name,
                                          .options = {"--copy-links", "--ignore-times"}}));
    }
    const std::string command =
        absl::StrCat("python ", on_head, " ", ShellJoin(script_arguments_), argument_text_);
    return session_.RunJob(head, command, node_setup::Place::kRay, screen_options_);
  }

 private:
  launcher::Session session_;
  std::string script_;
  std::vector<std::string> script_arguments_;
  std::string argument_text_;
  std::string screen_options_;
};

}  // namespace

std::unique_ptr<Command> MakeSubmit() { return std::make_unique<SubmitCommand>(); }

}  // namespace autoscaler::cli
