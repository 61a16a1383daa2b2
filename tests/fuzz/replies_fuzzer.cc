#include <google/protobuf/stubs/logging.h>

#include "daemon/ray/other_autoscaler.h"
#include "daemon/ray/v1_protocol.h"
#include "gcs/connection.h"
#include "gcs/departures.h"
#include "gcs/jobs.h"
#include "gcs/raylets.h"
#include "plugin_sdk/wire.h"
#include "providers/slurm/jobs.h"
#include "support/clock.h"
#include "tests/fuzz/fuzzing.h"

namespace autoscaler {

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> gcs::ChannelCredentialsFromEnvironment() {
  return std::shared_ptr<grpc::ChannelCredentials>();
}
absl::StatusOr<std::string> gcs::TokenFromEnvironment(bool /*gcs_has_asked*/) { return ""; }

namespace {

template <typename Message>
void ReadFromPlugin(const std::string& bytes) {
  if (Message message; message.ParseFromString(bytes)) (void)plugin::Decode(message);
}

void ReadFromSqueue(const std::string& text) {
  for (const slurm::Job& job : slurm::ParseJobs(text).value_or(std::vector<slurm::Job>())) {
    slurm::InstanceOf(job);
    const auto again = slurm::ParseJobs("1|||||||" + slurm::CommentOf(job.tags));
    Require(again.ok() && again->at(0).tags == job.tags, "tags survive a job's comment");
  }
}

void ReadFromRay(char call) {
  const std::unique_ptr<gcs::Client> client = *gcs::Client::Create("fuzz");
  gcs::Raylets raylets(*client);
  const absl::Time deadline = SteadyNow() + absl::Minutes(1);
  switch (call) {
    case 'a':
      return raylets.RestartActor("n", "a", deadline).IgnoreError();
    case 'c':
      return raylets.Cordon("n", Amount(), deadline).IgnoreError();
    case 'd':
      return client->Drain({}, deadline).IgnoreError();
    case 'j':
      return gcs::GetJobs(*client, deadline).IgnoreError();
    case 'l':
      return raylets.LoadCordons(deadline).IgnoreError();
    case 's':
      return raylets.TakeSurvey({"n"}, deadline).IgnoreError();
    case 'u':
      return gcs::FindUsersActor(*client, deadline).IgnoreError();
    case 'v':
      if (const auto text = client->Get("key", deadline); text.ok() && *text) {
        daemon::ParseV1Constraint(**text);
        daemon::OtherAutoscalerWatch watch;
        watch.Observe(client->GetReportStamp(deadline).value_or(gcs::ReportStamp()), *text,
                      deadline);
        watch.Describe(deadline);
      }
      return;
    default:
      if (absl::StatusOr<Snapshot> snapshot = client->GetSnapshot(deadline); snapshot.ok()) {
        gcs::Departures(*client).AddTo(*snapshot, deadline);
      }
  }
}

}  // namespace

// The first byte chooses a plugin's reply, squeue's, or a call to Ray whose replies are the rest.
void Fuzz(absl::string_view text) {
  static const google::protobuf::LogSilencer quiet;
  if (text.empty()) return;
  const std::string rest(text.substr(1));
  if (text.front() == 'q') return ReadFromSqueue(rest);
  if (text.front() == 'p') {
    ReadFromPlugin<plugin::v1::Error>(rest);
    ReadFromPlugin<plugin::v1::HandshakeReply>(rest);
    ReadFromPlugin<plugin::v1::ListReply>(rest);
    ReadFromPlugin<plugin::v1::LaunchRequest>(rest);
    ReadFromPlugin<plugin::v1::LaunchReply>(rest);
    ReadFromPlugin<plugin::v1::DescribeTypeReply>(rest);
    return ReadFromPlugin<plugin::v1::PrepareReply>(rest);
  }
  FuzzedDataProvider replies(reinterpret_cast<const uint8_t*>(rest.data()), rest.size());
  gcs::replies = &replies;
  ReadFromRay(text.front());
}

}  // namespace autoscaler
