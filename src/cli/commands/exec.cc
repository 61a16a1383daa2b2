#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/session.h"
#include "model/status_macros.h"

namespace autoscaler::cli {
namespace {

class ExecCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithJob(session_, {
                                 {"CMD", &command_,
                                  "The shell command; with '' and -p it only forwards ports", true},
                                 {"--run-env",
                                  &run_env_,
                                  "Where to run it, if the cluster uses a container",
                                  false,
                                  {"auto", "host", "docker"}},
                             });
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(launcher::SessionNode head, session_.Open(/*update=*/false));
    const node_setup::Place place = run_env_ == "host" ? node_setup::Place::kHost
                                    : run_env_ == "docker" || !head.ssh
                                        ? node_setup::Place::kRay
                                        : head.ssh->PlaceFor(command_);
    return session_.RunJob(head, command_, place);
  }

 private:
  launcher::Session session_;
  std::string command_;
  std::string run_env_ = "auto";
};

}  // namespace

std::unique_ptr<Command> MakeExec() { return std::make_unique<ExecCommand>(); }

}  // namespace autoscaler::cli
