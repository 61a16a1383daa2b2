#include "config/secrets.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace autoscaler::config {
namespace {

bool IsSecretName(absl::string_view name) {
  const std::string word = absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"_", ""}, {"-", ""}});
  const auto ends_with = [&](std::initializer_list<absl::string_view> endings) {
    return std::any_of(endings.begin(), endings.end(),
                       [&](absl::string_view ending) { return absl::EndsWith(word, ending); });
  };
  // ssh_private_key is a path.
  return word != "sshprivatekey" &&
         ends_with({"secret", "secretkey", "password", "passwd", "passphrase", "token", "apikey",
                    "accesskey", "accesskeyid", "accountkey", "privatekey", "keydata", "credential",
                    "credentials", "userdata", "customdata", "connectionstring", "webhook",
                    "webhookurl"});
}

bool IsNameLetter(char letter) {
  return absl::ascii_isalnum(letter) || letter == '_' || letter == '-';
}

// The length of the shell word with which `text` starts.
size_t WordLength(absl::string_view text) {
  if (!text.empty() && (text[0] == '"' || text[0] == '\'')) {
    return std::min(text.find(text[0], 1), text.size() - 1) + 1;
  }
  return std::min(text.find_first_of(" \t\n;&|\"'"), text.size());
}

struct Span {
  size_t start = 0;
  size_t length = 0;
};

// The `user:password` of a URL. `rest` starts at the URL's "://".
Span UrlCredentials(absl::string_view rest) {
  const absl::string_view authority = rest.substr(3, rest.find_first_of("/ \t\n", 3) - 3);
  const size_t at = authority.rfind('@');
  return at == absl::string_view::npos ? Span() : Span{3, at};
}

Span WordAfter(absl::string_view lead, absl::string_view rest) {
  if (!absl::ConsumePrefix(&rest, lead)) return {};
  // A reference to a variable gives nothing away.
  if (absl::StartsWith(rest, "$") || absl::StartsWith(rest, "\"$")) return {};
  return {lead.size(), WordLength(rest)};
}

bool IsSecretVariable(absl::string_view name) {
  return IsSecretName(name) || absl::EndsWith(name, "_KEY") || absl::EndsWith(name, "_PAT") ||
         absl::EndsWith(name, "_PASS");
}

// Whether the word after `name`, in a command that goes on with `rest`, is a secret.
bool TakesSecret(absl::string_view name, absl::string_view rest, bool after_login) {
  const auto command = [&] { return rest.substr(0, rest.find_first_of(";&\n")); };
  if (name == "echo") return absl::StrContains(command(), "--password-stdin");
  if (name == "-u" || name == "--user") {
    const absl::string_view argument = absl::StripPrefix(command(), " ");
    return absl::StrContains(argument.substr(0, WordLength(argument)), ':');
  }
  return name == "Bearer" || (after_login && name == "-p") ||
         (IsSecretName(name) && (absl::StartsWith(name, "--") || absl::StartsWith(name, "aws_")));
}

// The text of an entry in JSON or in a Python dict, as Ray logs a runtime_env. `rest` starts at the
// quote that ends the key.
Span QuotedValue(absl::string_view rest) {
  for (const absl::string_view lead : {R"(": ")", R"(":")", "': '", R"(\": \")", R"(\":\")"}) {
    if (!absl::ConsumePrefix(&rest, lead)) continue;
    const absl::string_view quote = lead.substr(0, lead.find(':'));
    return {lead.size(), std::min(rest.find(quote), rest.size())};
  }
  return {};
}

// The part of `rest` that is secret, given the name just before it.
Span SecretAfter(absl::string_view name, absl::string_view rest, bool after_login) {
  if (absl::StartsWith(rest, "://")) return UrlCredentials(rest);
  if (absl::StartsWith(rest, "=")) return IsSecretVariable(name) ? WordAfter("=", rest) : Span();
  if (absl::EndsWithIgnoreCase(name, "Authorization")) {
    for (const absl::string_view lead : {": token ", ": Basic "}) {
      if (absl::StartsWith(rest, lead)) return WordAfter(lead, rest);
    }
  }
  if (absl::StartsWith(rest, ": ")) {
    const bool is_header = absl::StrContains(name, '-') && IsSecretName(name);
    const bool is_variable =
        std::ranges::none_of(name, absl::ascii_islower) && IsSecretVariable(name);
    if (is_header || is_variable) return WordAfter(": ", rest);
  }
  if (const Span value = QuotedValue(rest); value.length > 0 && IsSecretVariable(name))
    return value;
  if (name == "sshpass") return WordAfter(absl::StartsWith(rest, " -p ") ? " -p " : " -p", rest);
  if (name == "wandb" && !absl::StartsWith(rest, " login -")) return WordAfter(" login ", rest);
  return TakesSecret(name, rest, after_login) ? WordAfter(" ", rest) : Span();
}

// Adds each secret that it masks to `found`.
std::string MaskText(absl::string_view text, std::vector<std::string>& found) {
  std::string masked;
  bool after_login = false;
  while (!text.empty()) {
    const auto length = static_cast<size_t>(
        std::find_if_not(text.begin(), text.end(), IsNameLetter) - text.begin());
    const absl::string_view name = text.substr(0, std::max<size_t>(length, 1));
    text.remove_prefix(name.size());
    absl::StrAppend(&masked, name);
    after_login = name == "login" || (after_login && !absl::StrContains(";&|\n", name));
    if (const Span secret = SecretAfter(name, text, after_login); secret.length > 0) {
      absl::StrAppend(&masked, text.substr(0, secret.start), kMask);
      found.emplace_back(text.substr(secret.start, secret.length));
      text.remove_prefix(secret.start + secret.length);
    }
  }
  return masked;
}

Value MaskTree(const Value& value, bool is_secret, std::vector<std::string>& found) {
  if (value.IsList()) {
    Value::List items;
    bool follows_secret_flag = false;
    for (const Value& item : value.AsList()) {
      items.push_back(MaskTree(item, is_secret || follows_secret_flag, found));
      follows_secret_flag =
          absl::StartsWith(item.AsString(), "--") && IsSecretName(item.AsString());
    }
    return items;
  }
  if (value.IsMap()) {
    // Kubernetes' variables and AWS's tags keep the name beside the value.
    const bool names_secret = IsSecretName(value["name"].AsString(value["Key"].AsString()));
    Value::Map entries;
    for (const auto& [key, item] : value.AsMap()) {
      const bool is_named =
          IsSecretName(key) || (names_secret && absl::EqualsIgnoreCase(key, "value"));
      entries.emplace_back(key, MaskTree(item, is_secret || is_named, found));
    }
    return entries;
  }
  if (is_secret && value.IsString()) found.push_back(value.AsString());
  if (is_secret && (value.IsString() || value.IsNumber())) return kMask;
  return value.IsString() ? Value(MaskText(value.AsString(), found)) : value;
}

}  // namespace

Value MaskSecrets(const Value& value) {
  std::vector<std::string> found;
  return MaskTree(value, false, found);
}

std::string MaskSecretsInText(absl::string_view text) {
  std::vector<std::string> found;
  return MaskText(text, found);
}

std::vector<std::string> SecretsIn(const Value& value) {
  std::vector<std::string> found;
  MaskTree(value, false, found);
  for (std::string& secret : found) {
    const bool is_quoted = secret.size() > 1 && (secret[0] == '"' || secret[0] == '\'');
    if (is_quoted && secret.back() == secret[0]) secret = secret.substr(1, secret.size() - 2);
  }
  return found;
}

}  // namespace autoscaler::config
