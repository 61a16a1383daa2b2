#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace autoscaler::daemon {

// The JSON that Slack's incoming webhooks take. The lines stay text: they mention nobody and link
// to nothing, and what looks like a secret is masked. Long lines and long lists are cut.
std::string SlackMessage(const std::string& cluster_name, const std::vector<std::string>& lines);

// The error never holds any part of the URL. It is Unavailable if another attempt may work.
absl::Status PostToWebhook(const std::string& url, const std::string& message);

}  // namespace autoscaler::daemon
