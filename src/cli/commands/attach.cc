#include "cli/commands/commands.h"
#include "cli/shared_arguments.h"
#include "launcher/session.h"
#include "model/status_macros.h"

namespace autoscaler::cli {
namespace {

class AttachCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithSession(session_, {
                                     {"-N,--new", &new_, "Open a new screen or tmux session"},
                                     {"--node-ip", &node_ip_, "Attach to this node, not the head"},
                                 });
  }

  absl::StatusOr<int> Run() override {
    if (new_ && !session_.screen && !session_.tmux) {
      return absl::InvalidArgumentError("--new goes with --screen or --tmux");
    }
    ASSIGN_OR_RETURN(launcher::SessionNode node, session_.Open(/*update=*/false, node_ip_));
    return session_.Run(node, Program(), node_setup::Place::kRay);
  }

 private:
  std::string Program() const {
    if (session_.tmux) return new_ ? "tmux new" : "tmux attach || tmux new";
    if (session_.screen) return new_ ? "screen -L" : "screen -L -xRR";
    return R"("$SHELL")";
  }

  launcher::Session session_;
  bool new_ = false;
  std::string node_ip_;
};

}  // namespace

std::unique_ptr<Command> MakeAttach() { return std::make_unique<AttachCommand>(); }

}  // namespace autoscaler::cli
