#include "daemon/notify/notifier.h"

#include <spdlog/spdlog.h>

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "config/secrets.h"
#include "daemon/notify/webhook.h"
#include "support/clock.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::daemon {
namespace {

constexpr double kDefaultWaitMinutes = 10;
constexpr size_t kMostQueuedTopics = 100;

const std::string& TakeWebhookVariable() {
  static const std::string url(absl::StripAsciiWhitespace(EnvVariable(config::kWebhookVariable)));
  unsetenv(config::kWebhookVariable);
  return url;
}

}  // namespace

Notifier::Notifier(const ClusterPaths& paths)
    : file_(paths.Notifications()),
      webhook_from_environment_(TakeWebhookVariable()),
      finder_(SteadyNow()),
      gate_(ReadJsonOrNull(file_)) {}

std::string Notifier::WebhookOf(const config::ClusterConfig& config) const {
  return config.resolved["notify"]["webhook"].AsString(webhook_from_environment_);
}

void Notifier::Poll(std::shared_ptr<const config::ClusterConfig> config,
                    std::shared_ptr<const status::Status> status) {
  const std::scoped_lock lock(mutex_);
  config_ = config;
  if (is_busy_ || !status || SteadyNow() - polled_at_ < absl::Seconds(1)) return;
  polled_at_ = SteadyNow();
  if (WebhookOf(*config).empty()) return error_.clear();
  is_busy_ = true;
  executor_.Submit([this, config = std::move(config), status = std::move(status)] {
    const double minutes = config->resolved["notify"]["wait_minutes"].AsDouble(kDefaultWaitMinutes);
    for (const Alert& alert :
         finder_.Find(*status, minutes > 0 ? absl::Minutes(minutes) : absl::InfiniteDuration())) {
      Queue(alert, WebhookOf(*config));
    }
    PostQueued(*config, /*is_urgent=*/false);
    const std::scoped_lock done(mutex_);
    is_busy_ = false;
  });
}

void Notifier::Announce(Alert alert, absl::Time deadline) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const config::ClusterConfig> config = config_;
  lock.unlock();
  if (!config || WebhookOf(*config).empty()) return;
  const auto post = [this, config, alert = std::move(alert)] {
    if (!gate_.IsNews(alert.topic, SteadyNow())) return;
    Queue(alert, WebhookOf(*config));
    PostQueued(*config, /*is_urgent=*/true);
  };
  executor_.SubmitAndWait(post, deadline);
}

std::string Notifier::Error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

void Notifier::Queue(const Alert& alert, const std::string& url) {
  if (!gate_.IsNews(alert.topic, SteadyNow()) || queued_.size() >= kMostQueuedTopics) return;
  queued_[alert.topic] = absl::StrReplaceAll(alert.text, {{url, config::kMask}});
}

void Notifier::PostQueued(const config::ClusterConfig& config, bool is_urgent) {
  const absl::Time now = SteadyNow();
  const std::string url = WebhookOf(config);
  const bool has_new_url = std::exchange(last_url_, url) != url;
  if (has_new_url) retry_at_ = now;
  if (queued_.empty() || (!is_urgent && (now < retry_at_ || !gate_.HasRoom(now)))) return;
  std::vector<std::string> topics;
  std::vector<std::string> lines;
  for (const auto& [topic, text] : queued_) {
    topics.push_back(topic);
    lines.push_back(text);
  }
  const auto save = [&] { WriteFileAtomically(file_, ToJson(gate_.ToValue())).IgnoreError(); };
  // Saved first, so that a daemon which keeps crashing does not post at each start.
  const FloodGate before = gate_;
  gate_.NotePost(topics, now);
  save();
  const absl::Status posted = PostToWebhook(url, SlackMessage(config.cluster_name, lines));
  if (posted.ok() || absl::IsDeadlineExceeded(posted)) {
    queued_.clear();
    failures_ = 0;
  } else {
    gate_ = before;
    save();
    failures_ = std::min(failures_ + 1, 10);
    retry_at_ = SteadyNow() +
                (absl::IsUnavailable(posted) ? absl::Seconds(1 << failures_) : absl::Hours(1));
  }
  const std::string error(posted.message());
  const std::scoped_lock lock(mutex_);
  if (std::exchange(error_, error) != error && !posted.ok()) {
    spdlog::warn("A message did not reach the webhook: {}", error);
  }
}

}  // namespace autoscaler::daemon
