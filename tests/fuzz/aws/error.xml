<Response><Errors><Error><Code>VcpuLimitExceeded</Code><Message>your current vCPU limit of 32 allows</Message></Error></Errors></Response>
