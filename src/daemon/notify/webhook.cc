#include "daemon/notify/webhook.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "autoscaler/provider_error.h"
#include "config/secrets.h"
#include "http/client.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::daemon {

std::string SlackMessage(const std::string& cluster_name, const std::vector<std::string>& lines) {
  constexpr size_t kMostLines = 8;
  constexpr size_t kLongestLine = 400;
  std::string text = absl::StrCat("Ray cluster ", cluster_name, ":");
  for (size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) {
    std::string line =
        Printable(absl::StrReplaceAll(config::MaskSecretsInText(lines[i]), {{"\n", " "}}));
    if (line.size() > kLongestLine) line = line.substr(0, kLongestLine) + "...";
    absl::StrAppend(&text, lines.size() == 1 ? " " : "\n- ", line);
  }
  if (lines.size() > kMostLines) {
    absl::StrAppend(&text, "\nand ", lines.size() - kMostLines, " more; see `autoscaler status`");
  }
  return ToJson(Value::Map{
      {"text", absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}})},
      {"mrkdwn", false},
      {"unfurl_links", false}});
}

absl::Status PostToWebhook(const std::string& url, const std::string& message) {
  const http::Client client({.max_response_bytes = size_t{1} << 20});
  const absl::StatusOr<http::Response> reply =
      client.Send({.method = "POST",
                   .url = url,
                   .headers = {{"Content-Type", "application/json"}},
                   .body = message},
                  SteadyNow() + absl::Seconds(10));
  if (!reply.ok()) {
    switch (KindOf(reply.status())) {
      case ErrorKind::kInvalidConfig:
        return absl::InvalidArgumentError("its address is not a valid URL");
      case ErrorKind::kTransient:
        return absl::UnavailableError("no connection; check its address and its certificate");
      default:
        // The message may have arrived, so it is not sent again.
        return absl::DeadlineExceededError("it did not answer");
    }
  }
  if (reply->Succeeded()) return absl::OkStatus();
  const std::string refusal = absl::StrCat("it answered with HTTP status ", reply->status);
  return reply->status == 429 || reply->status >= 500 ? absl::UnavailableError(refusal)
                                                      : absl::InvalidArgumentError(refusal);
}

}  // namespace autoscaler::daemon
