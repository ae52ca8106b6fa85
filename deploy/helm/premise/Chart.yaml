apiVersion: v2
name: premise
description: An event-sourced backend for agents that act
type: application
version: 0.1.0
appVersion: 0.1.0
# The gateway's preStop hook is a `sleep` action.
kubeVersion: '>=1.30.0-0'
