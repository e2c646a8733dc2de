apiVersion: v2
name: svcat-bot
description: Finds the root cause of Kubernetes and OpenShift failures, and fixes them on approval in Slack
type: application
version: 0.1.0
appVersion: "0.1.0"
