#include "providers/plugin_host/plugin_process.h"

#include <grpcpp/grpcpp.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "config/secrets.h"
#include "model/status_macros.h"
#include "plugin_sdk/wire.h"
#include "support/clock.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::plugin {
namespace {

// Long enough for an interpreter to import a cloud's SDK on a busy machine.
constexpr absl::Duration kStartTimeout = absl::Minutes(2);
constexpr absl::Duration kStopGrace = absl::Seconds(2);

absl::StatusOr<std::filesystem::path> MakeSocketFolder() {
  // A full or read-only disk must not keep `down` from starting the provider.
  constexpr uintmax_t kBytesNeeded = 1 << 20;
  const std::string usual = EnvVariable("TMPDIR", "/tmp");
  std::error_code ignored;
  const bool has_room = access(usual.c_str(), W_OK) == 0 &&
                        std::filesystem::space(usual, ignored).available >= kBytesNeeded;
  std::string path = absl::StrCat(has_room ? usual : "/dev/shm", "/autoscaler-XXXXXX");
  if (mkdtemp(path.data()) == nullptr) return FileError("create", path);
  return std::filesystem::path(path);
}

std::shared_ptr<grpc::Channel> OpenSocket(const std::filesystem::path& socket) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 100);
  // Some servers refuse the default, which is the socket's path.
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  return grpc::CreateCustomChannel("unix:" + socket.string(), grpc::InsecureChannelCredentials(),
                                   arguments);
}

}  // namespace

absl::StatusOr<std::unique_ptr<PluginProcess>> PluginProcess::Start(const PluginProgram& program,
                                                                    const ProviderContext& context,
                                                                    std::stop_token stop) {
  std::unique_ptr<PluginProcess> process(new PluginProcess);
  const absl::Time deadline = SteadyNow() + kStartTimeout;
  RETURN_IF_ERROR(process->Spawn(program, context));
  RETURN_IF_ERROR(process->Connect(deadline, stop));
  RETURN_IF_ERROR(process->Handshake(context, deadline, stop));
  return process;
}

PluginProcess::~PluginProcess() {
  if (child_ != nullptr) child_->Stop(kStopGrace);
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

absl::Status PluginProcess::Spawn(const PluginProgram& program, const ProviderContext& context) {
  ASSIGN_OR_RETURN(folder_, MakeSocketFolder());
  if (Socket().native().size() >= sizeof(sockaddr_un::sun_path)) {
    return FailedStart("its socket's path would be too long; set TMPDIR to a shorter one");
  }
  ASSIGN_OR_RETURN(ProcessSpec spec, program.command(folder_));
  spec.env[kSocketVariable] = Socket().string();
  spec.env[config::kWebhookVariable] = std::nullopt;
  spec.capture = false;
  spec.on_line = [this, name = program.name, log = context.log](Stream, absl::string_view line) {
    Remember(line);
    log(absl::StrCat(name, ": ", line));
  };
  absl::StatusOr<std::unique_ptr<ChildProcess>> child = ChildProcess::Start(std::move(spec));
  if (!child.ok()) return FailedStart(child.status().message());
  child_ = *std::move(child);
  return absl::OkStatus();
}

absl::Status PluginProcess::Connect(absl::Time deadline, std::stop_token stop) {
  constexpr absl::Duration kPause = absl::Milliseconds(10);
  const std::shared_ptr<grpc::Channel> channel = OpenSocket(Socket());
  const auto connected = [&] {
    std::error_code ignored;
    return std::filesystem::exists(Socket(), ignored) &&
           channel->WaitForConnected(ToGrpcDeadline(SteadyNow() + kPause));
  };
  while (!connected()) {
    if (const auto result = child_->Wait(SteadyNow() + kPause, stop)) {
      return FailedStart(absl::StrCat("it ", result->Ending(), " before its handshake"));
    }
    if (stop.stop_requested() || SteadyNow() > deadline) {
      return FailedStart(absl::StrCat("it did not listen on $", kSocketVariable, " within ",
                                      absl::FormatDuration(kStartTimeout)));
    }
  }
  stub_ = v1::Provider::NewStub(channel);
  return absl::OkStatus();
}

absl::Status PluginProcess::Handshake(const ProviderContext& context, absl::Time deadline,
                                      std::stop_token stop) {
  v1::HandshakeRequest request;
  request.set_protocol_version(kProtocolVersion);
  request.set_cluster_name(context.cluster_name);
  Value config = context.config;
  // It holds a secret that no provider needs.
  config.Erase("notify");
  request.set_config_json(ToJson(config));
  request.set_state_dir(context.state_dir.string());

  grpc::ClientContext call;
  call.set_deadline(ToGrpcDeadline(deadline));
  const std::stop_callback cancel(stop, [&call] { call.TryCancel(); });
  v1::HandshakeReply reply;
  if (const grpc::Status sent = stub_->Handshake(&call, request, &reply); !sent.ok()) {
    return FailedStart(absl::StrCat("its handshake failed: ", sent.error_message()));
  }
  if (reply.has_error()) return Decode(reply.error());
  if (reply.protocol_version() != kProtocolVersion) {
    return FailedStart(absl::StrCat("it speaks version ", reply.protocol_version(),
                                    " of the plugin protocol, and this program version ",
                                    kProtocolVersion, "; upgrade the older of the two"));
  }
  info_ = Decode(reply);
  return absl::OkStatus();
}

void PluginProcess::Remember(absl::string_view line) {
  const std::lock_guard lock(mutex_);
  if (!line.empty()) last_line_ = std::string(line);
}

absl::Status PluginProcess::FailedStart(absl::string_view what) {
  // Stop the plugin first: only then is its last line of output sure to have been read.
  if (child_ != nullptr) child_->Stop(kStopGrace);
  std::string message(what);
  const std::lock_guard lock(mutex_);
  if (!last_line_.empty()) absl::StrAppend(&message, ". It last said: ", last_line_);
  return ProviderError(ErrorKind::kInvalidConfig, message);
}

absl::Duration PluginProcess::NoteSilence(const std::string& method, absl::Duration waited) {
  const std::lock_guard lock(mutex_);
  return silence_[method] += waited;
}

void PluginProcess::NoteAnswer(const std::string& method) {
  const std::lock_guard lock(mutex_);
  silence_.erase(method);
}

}  // namespace autoscaler::plugin
