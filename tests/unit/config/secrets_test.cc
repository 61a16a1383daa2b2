#include "config/secrets.h"

#include <gtest/gtest.h>

#include "config/yaml.h"

namespace autoscaler::config {
namespace {

TEST(Secrets, AreMaskedByTheNameOfTheirKey) {
  const Value value = ParseYaml(R"(
access_key_secret: s
aws_credentials: {id: s}
env: [{name: HF_TOKEN, value: s}]
command: [run, --password, s, --port, 1]
kept: {ssh_private_key: ~/key.pem, KeyName: k, HttpTokens: required, token: null}
)")
                          .value();
  EXPECT_EQ(MaskSecrets(value), ParseYaml(R"(
access_key_secret: "***"
aws_credentials: {id: "***"}
env: [{name: HF_TOKEN, value: "***"}]
command: [run, --password, "***", --port, 1]
kept: {ssh_private_key: ~/key.pem, KeyName: k, HttpTokens: required, token: null}
)")
                                    .value());
}

TEST(Secrets, AreMaskedInLoggedDicts) {
  EXPECT_EQ(MaskSecretsInText(R"({"env_vars": {"HF_TOKEN": "s t", "MODE": "fast"}})"),
            R"({"env_vars": {"HF_TOKEN": "***", "MODE": "fast"}})");
  EXPECT_EQ(
      MaskSecretsInText(R"({'API_KEY': 's'} "{\"password\":\"s\"}" HF_TOKEN: s, no token: a)"),
      R"({'API_KEY': '***'} "{\"password\":\"***\"}" HF_TOKEN: *** no token: a)");
}

TEST(Secrets, AreMaskedInCommands) {
  EXPECT_EQ(MaskSecretsInText("OPENAI_KEY=s; wandb login s; curl -u me:s; python -u a.py"),
            "OPENAI_KEY=***; wandb login ***; curl -u ***; python -u a.py");
  EXPECT_EQ(MaskSecretsInText("echo a; echo s | docker login --password-stdin"),
            "echo a; echo *** | docker login --password-stdin");
  EXPECT_EQ(MaskSecretsInText("curl -H 'Authorization: token s'"),
            "curl -H 'Authorization: token ***'");
  EXPECT_EQ(MaskSecretsInText("export HF_TOKEN='a b'; ray start --redis-password s --port=1"),
            "export HF_TOKEN=***; ray start --redis-password *** --port=1");
  EXPECT_EQ(MaskSecretsInText("sshpass -p 's t' ssh -p 22 a; sshpass -ps ssh; sshpass -f file ssh"),
            "sshpass -p *** ssh -p 22 a; sshpass -p*** ssh; sshpass -f file ssh");
  EXPECT_EQ(MaskSecretsInText("curl -H 'X-Api-Key: s' -H 'Authorization: Basic s'"),
            "curl -H 'X-Api-Key: ***' -H 'Authorization: Basic ***'");
  EXPECT_EQ(MaskSecretsInText("git clone https://me:s@host/a@b"), "git clone https://***@host/a@b");
  EXPECT_EQ(MaskSecretsInText("docker login -p s && mkdir -p a"),
            "docker login -p *** && mkdir -p a");
  EXPECT_EQ(MaskSecretsInText("curl -H 'Authorization: Bearer s' -e TOKEN=$TOKEN"),
            "curl -H 'Authorization: Bearer ***' -e TOKEN=$TOKEN");
}

}  // namespace
}  // namespace autoscaler::config
