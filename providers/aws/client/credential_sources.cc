#include "providers/aws/client/credential_sources.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "model/error_kinds.h"
#include "model/status_macros.h"
#include "providers/aws/client/endpoints.h"
#include "providers/aws/client/errors.h"
#include "providers/aws/client/profile.h"
#include "providers/aws/client/wire.h"
#include "support/clock.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/json.h"
#include "support/subprocess.h"

namespace autoscaler::aws {
namespace {

constexpr char kNoCredentials[] =
    "found no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, name a profile in "
    "AWS_PROFILE, or give this machine an instance profile";

absl::Status Unusable(absl::string_view message) {
  return ProviderError(ErrorKind::kDenied, message);
}

absl::StatusOr<Credentials> Complete(Credentials credentials) {
  if (credentials.access_key_id.empty() || credentials.secret_access_key.empty()) {
    return Unusable("the access key id or the secret access key is missing");
  }
  const auto is_stray = [](char c) { return !absl::ascii_isgraph(c) || c == '"' || c == '\''; };
  if (std::ranges::any_of(credentials.access_key_id + credentials.secret_access_key, is_stray)) {
    return Unusable("a key holds quotes, spaces, a comment or other than ASCII; write it bare");
  }
  return credentials;
}

absl::StatusOr<Credentials> FromKeys(const Value& keys) {
  return Complete({keys["aws_access_key_id"].AsString(), keys["aws_secret_access_key"].AsString(),
                   keys["aws_session_token"].AsString()});
}

// Reads the document that credential_process, STS and the metadata services all return.
absl::StatusOr<Credentials> FromDocument(const Value& document) {
  Credentials credentials{document["AccessKeyId"].AsString(),
                          document["SecretAccessKey"].AsString(),
                          document["SessionToken"].AsString(document["Token"].AsString())};
  const std::string expiry = document["Expiration"].AsString();
  if (!expiry.empty() &&
      !absl::ParseTime(absl::RFC3339_full, expiry, &credentials.expiry, nullptr)) {
    return Unusable("the Expiration is not a time such as 2030-01-31T12:00:00Z");
  }
  return Complete(std::move(credentials));
}

absl::StatusOr<Credentials> FromJson(absl::string_view text) {
  const absl::StatusOr<Value> document = ParseJson(text);
  // The parser's message would quote the text, which may hold a secret.
  if (!document.ok()) return Unusable("the answer is not JSON");
  return FromDocument(*document);
}

absl::StatusOr<Credentials> FromProgram(std::vector<std::string> argv, absl::Time deadline) {
  ASSIGN_OR_RETURN(const ProcessResult result, RunProcess({.argv = std::move(argv)}, deadline));
  if (!result.ok()) {
    return Unusable(absl::StrCat(result.Ending(), ": ", absl::StripAsciiWhitespace(result.err)));
  }
  return FromJson(result.out);
}

absl::StatusOr<Credentials> FromAwsCli(const Profile& profile, absl::Time deadline) {
  if (!FindProgram("aws")) {
    return Unusable("SSO and assumed roles need version 2 of the AWS CLI on PATH");
  }
  return FromProgram(
      {"aws", "configure", "export-credentials", "--format=process", "--profile=" + profile.name},
      deadline);
}

absl::StatusOr<std::string> FetchText(const http::Client& client, const http::Request& request,
                                      absl::Time deadline) {
  ASSIGN_OR_RETURN(const http::Response reply, client.Send(request, deadline));
  if (!reply.Succeeded()) return ErrorFromReply(reply);
  return std::string(absl::StripAsciiWhitespace(reply.body));
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  const absl::StatusOr<std::string> token = ReadFile(ExpandHome(path));
  if (!token.ok()) return Unusable(token.status().message());
  return std::string(absl::StripAsciiWhitespace(*token));
}

absl::StatusOr<Credentials> FromWebIdentity(const Value& provider, const Profile& profile,
                                            const std::string& token_file,
                                            const http::Client& client, absl::Time deadline) {
  const std::string role = profile.Setting("AWS_ROLE_ARN", "role_arn");
  if (role.empty()) return Unusable("AWS_ROLE_ARN or the profile's role_arn must name the role");
  ASSIGN_OR_RETURN(const std::string token, ReadToken(token_file));
  const std::string session = profile.Setting("AWS_ROLE_SESSION_NAME", "role_session_name");
  const Endpoint sts = FindEndpoint(Service::kSts, provider, profile);
  const Value parameters = Value::Map{{"Action", "AssumeRoleWithWebIdentity"},
                                      {"Version", sts.api_version},
                                      {"RoleArn", role},
                                      {"RoleSessionName", session.empty() ? "autoscaler" : session},
                                      {"WebIdentityToken", token}};
  ASSIGN_OR_RETURN(
      const std::string text,
      FetchText(client, {.method = "POST", .url = sts.url, .body = EncodeForm(parameters)},
                deadline));
  ASSIGN_OR_RETURN(const Value reply, ParseXml(text));
  return FromDocument(
      reply["AssumeRoleWithWebIdentityResponse"]["AssumeRoleWithWebIdentityResult"]["Credentials"]);
}

// For the container and instance metadata services: no proxy reaches them, and they answer at once.
http::ClientOptions LinkLocal() { return {.no_proxy = true, .connect_timeout = absl::Seconds(2)}; }

absl::StatusOr<Credentials> FromContainer(const std::string& url, absl::Time deadline) {
  std::string token = EnvVariable("AWS_CONTAINER_AUTHORIZATION_TOKEN");
  if (const std::string file = EnvVariable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
      !file.empty()) {
    ASSIGN_OR_RETURN(token, ReadToken(file));
  }
  http::Request request{.url = url};
  if (!token.empty()) request.headers = {{"Authorization", token}};
  ASSIGN_OR_RETURN(const std::string text, FetchText(http::Client(LinkLocal()), request, deadline));
  return FromJson(text);
}

std::string MetadataService(const Profile& profile) {
  const std::string url =
      profile.Setting("AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
  if (!url.empty()) return std::string(absl::StripSuffix(url, "/"));
  const std::string mode = profile.Setting("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                           "ec2_metadata_service_endpoint_mode");
  return absl::EqualsIgnoreCase(mode, "ipv6") ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
}

absl::StatusOr<Credentials> FromInstanceRole(const Profile& profile, absl::Time deadline) {
  deadline = std::min(deadline, SteadyNow() + absl::Seconds(5));
  const http::Client client(LinkLocal());
  const std::string service = MetadataService(profile);
  ASSIGN_OR_RETURN(const std::string token,
                   FetchText(client,
                             {.method = "PUT",
                              .url = service + "/latest/api/token",
                              .headers = {{"X-aws-ec2-metadata-token-ttl-seconds", "60"}}},
                             deadline));
  http::Request request{.url = service + "/latest/meta-data/iam/security-credentials/",
                        .headers = {{"X-aws-ec2-metadata-token", token}}};
  ASSIGN_OR_RETURN(const std::string role, FetchText(client, request, deadline));
  request.url += role;
  ASSIGN_OR_RETURN(const std::string text, FetchText(client, request, deadline));
  return FromJson(text);
}

absl::StatusOr<Credentials> Named(absl::string_view source, absl::StatusOr<Credentials> result) {
  if (result.ok()) return result;
  return ProviderError(IsRetryable(result.status()) ? ErrorKind::kTransient : ErrorKind::kDenied,
                       absl::StrCat(source, ": ", result.status().message()));
}

}  // namespace

absl::StatusOr<Credentials> FindCredentials(const Value& provider, const http::Client& client,
                                            absl::Time deadline) {
  if (provider["aws_credentials"].Has("aws_access_key_id")) {
    return Named("provider.aws_credentials", FromKeys(provider["aws_credentials"]));
  }
  if (const std::string id = EnvVariable("AWS_ACCESS_KEY_ID"); !id.empty()) {
    return Named(
        "AWS credentials in the environment",
        Complete({id, EnvVariable("AWS_SECRET_ACCESS_KEY"), EnvVariable("AWS_SESSION_TOKEN")}));
  }
  // Read again each time, because tools renew the keys in these files.
  ASSIGN_OR_RETURN(const Profile profile, LoadProfile());
  const Value& keys = profile.settings;
  const std::string source = absl::StrCat("AWS profile '", profile.name, "'");
  if (keys.Has("role_arn") && !keys.Has("web_identity_token_file")) {
    return Named(source, FromAwsCli(profile, deadline));
  }
  const std::string file =
      profile.Setting("AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file");
  if (!file.empty()) {
    return Named("AWS web identity", FromWebIdentity(provider, profile, file, client, deadline));
  }
  if (keys.Has("sso_account_id")) return Named(source, FromAwsCli(profile, deadline));
  if (keys.Has("aws_access_key_id")) return Named(source, FromKeys(keys));
  if (keys.Has("login_session")) return Named(source, FromAwsCli(profile, deadline));
  if (keys.Has("credential_process")) {
    return Named("credential_process of the " + source,
                 FromProgram({"/bin/sh", "-c", keys["credential_process"].AsString()}, deadline));
  }
  const std::string path = EnvVariable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string url = path.empty() ? EnvVariable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                                       : "http://169.254.170.2" + path;
  if (!url.empty()) return Named("AWS container credentials", FromContainer(url, deadline));
  if (absl::EqualsIgnoreCase(EnvVariable("AWS_EC2_METADATA_DISABLED"), "true")) {
    return Unusable(kNoCredentials);
  }
  return Named(absl::StrCat(kNoCredentials, ". The metadata service gave"),
               FromInstanceRole(profile, deadline));
}

}  // namespace autoscaler::aws
