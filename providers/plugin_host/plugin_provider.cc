#include "providers/plugin_host/plugin_provider.h"

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "plugin_sdk/wire.h"
#include "providers/plugin_host/plugin_keeper.h"
#include "providers/plugin_host/plugin_process.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::plugin {
namespace {

constexpr double kDefaultHangSeconds = 60;
// Calls to a plugin that has closed its socket fail at once. Each counts this much toward a hang.
constexpr absl::Duration kLeastSilence = absl::Seconds(5);

class PluginProvider final : public Provider {
 public:
  PluginProvider(PluginProgram program, const ProviderContext& context,
                 std::unique_ptr<PluginProcess> first, absl::Duration hang_timeout)
      : info_(first->info()),
        hang_timeout_(hang_timeout),
        keeper_(std::move(program), context, std::move(first)) {}

  ProviderInfo Describe() const override { return info_; }

  absl::StatusOr<std::vector<Instance>> List(absl::Time deadline) override {
    ASSIGN_OR_RETURN(const auto reply, Call("List", &Stub::List, v1::ListRequest(), deadline));
    return Checked(Decode(reply));
  }

  absl::StatusOr<LaunchResult> Launch(const LaunchRequest& request, absl::Time deadline) override {
    ASSIGN_OR_RETURN(const auto reply, Call("Launch", &Stub::Launch, Encode(request), deadline));
    return Checked(Decode(reply));
  }

  absl::Status Terminate(const std::vector<std::string>& instance_ids,
                         absl::Time deadline) override {
    v1::TerminateRequest request;
    request.mutable_instance_ids()->Add(instance_ids.begin(), instance_ids.end());
    return Call("Terminate", &Stub::Terminate, request, deadline).status();
  }

  absl::StatusOr<TypeFacts> DescribeType(const NodeType& type, absl::Time deadline) override {
    v1::DescribeTypeRequest request;
    *request.mutable_node_type() = Encode(type);
    const auto reply = Call("DescribeType", &Stub::DescribeType, request, deadline);
    if (absl::IsUnimplemented(reply.status())) return Provider::DescribeType(type, deadline);
    RETURN_IF_ERROR(reply.status());
    return Checked(Decode(*reply));
  }

  absl::StatusOr<Preparation> Prepare(const Value& config, bool dry_run,
                                      absl::Time deadline) override {
    v1::PrepareRequest request;
    Value shared = config;
    shared.Erase("notify");
    request.set_config_json(ToJson(shared));
    request.set_dry_run(dry_run);
    const auto reply = Call("Prepare", &Stub::Prepare, request, deadline);
    if (absl::IsUnimplemented(reply.status())) return Provider::Prepare(config, dry_run, deadline);
    RETURN_IF_ERROR(reply.status());
    ASSIGN_OR_RETURN(Preparation prepared, Checked(Decode(*reply)));
    if (config.Has("notify")) prepared.config.Set("notify", config["notify"]);
    return prepared;
  }

  absl::Status SetTags(const std::string& instance_id, const Tags& tags,
                       absl::Time deadline) override {
    v1::SetTagsRequest request;
    request.set_instance_id(instance_id);
    request.mutable_tags()->insert(tags.begin(), tags.end());
    return Call("SetTags", &Stub::SetTags, request, deadline).status();
  }

  absl::Status StopRay(const std::string& instance_id, absl::Time deadline) override {
    v1::StopRayRequest request;
    request.set_instance_id(instance_id);
    return Call("StopRay", &Stub::StopRay, request, deadline).status();
  }

 private:
  using Stub = v1::Provider::Stub;

  template <typename Request, typename Reply>
  absl::StatusOr<Reply> Call(const std::string& method,
                             grpc::Status (Stub::*rpc)(grpc::ClientContext*, const Request&,
                                                       Reply*),
                             const Request& request, absl::Time deadline) {
    ASSIGN_OR_RETURN(const std::shared_ptr<PluginProcess> process, keeper_.Current(deadline));
    grpc::ClientContext call;
    call.set_deadline(ToGrpcDeadline(deadline));
    const absl::Time start = SteadyNow();
    Reply reply;
    const grpc::Status sent = (process->stub().*rpc)(&call, request, &reply);
    RETURN_IF_ERROR(CheckCallStatus(*process, method, sent, SteadyNow() - start));
    if (reply.has_error()) return Decode(reply.error());
    return reply;
  }

  // Silence is counted for each method, since one can be stuck while the others still answer.
  absl::Status CheckCallStatus(PluginProcess& process, const std::string& method,
                               const grpc::Status& sent, absl::Duration waited) {
    const bool late = sent.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED;
    const bool cut_off = sent.error_code() == grpc::StatusCode::UNAVAILABLE;
    // The plugin has probably died. Wait for its exit, so that the next call waits for the restart.
    if (cut_off) process.child().Wait(SteadyNow() + absl::Seconds(1));
    if (!late && !cut_off) {
      process.NoteAnswer(method);
    } else if (process.NoteSilence(method, late ? waited : std::max(waited, kLeastSilence)) >=
               hang_timeout_) {
      keeper_.Replace(process, absl::StrCat("has stopped answering ", method));
    }
    if (sent.ok()) return absl::OkStatus();
    if (sent.error_code() == grpc::StatusCode::UNIMPLEMENTED) {
      return absl::UnimplementedError(absl::StrCat(keeper_.name(), " does not offer ", method));
    }
    return ProviderError(
        ErrorKind::kOutcomeUnknown,
        absl::StrCat(keeper_.name(), " did not answer ", method, ": ", sent.error_message()));
  }

  template <typename Result>
  absl::StatusOr<Result> Checked(absl::StatusOr<Result> decoded) const {
    if (decoded.ok()) return decoded;
    return ProviderError(
        ErrorKind::kOutcomeUnknown,
        absl::StrCat(keeper_.name(), " broke the protocol: ", decoded.status().message()));
  }

  const ProviderInfo info_;
  const absl::Duration hang_timeout_;
  PluginKeeper keeper_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Provider>> HostPlugin(PluginProgram program,
                                                     const ProviderContext& context) {
  const Value& hang = context.config["provider"]["hang_timeout_s"];
  const double hang_seconds = hang.IsNull() ? kDefaultHangSeconds : hang.AsDouble();
  if (!(hang_seconds > 0)) {
    return ProviderError(ErrorKind::kInvalidConfig,
                         "provider.hang_timeout_s must be a number of seconds above 0");
  }
  auto first = PluginProcess::Start(program, context);
  RETURN_IF_ERROR(WithContext(first.status(), absl::StrCat("cannot start ", program.name)));
  return std::make_unique<PluginProvider>(std::move(program), context, *std::move(first),
                                          absl::Seconds(hang_seconds));
}

absl::StatusOr<std::unique_ptr<Provider>> MakePluginProvider(const ProviderContext& context) {
  const Value& command = context.config["provider"]["command"];
  std::vector<std::string> argv = command.AsStrings();
  if (argv.empty() || argv.size() != command.AsList().size()) {
    return ProviderError(ErrorKind::kInvalidConfig,
                         "provider.command must be a list of strings, such as "
                         "[./my-plugin, --retries, \"3\"]");
  }
  // Expands ~, the only stable path to a plugin that file_mounts puts into the head's home.
  for (std::string& argument : argv) argument = ExpandHome(argument).string();
  return HostPlugin({.name = "plugin " + std::filesystem::path(argv.front()).filename().string(),
                     .command = [argv](const auto& /*folder*/) { return ProcessSpec{argv}; }},
                    context);
}

}  // namespace autoscaler::plugin
