current-context: c
contexts: [{name: c, context: {cluster: k, user: u}}]
clusters: [{name: k, cluster: {server: "https://k.invalid", certificate-authority-data: YQ==}}]
users: [{name: u, user: {token: t}}]
