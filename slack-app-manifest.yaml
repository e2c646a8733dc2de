_metadata: {major_version: 1, minor_version: 1}
display_information:
  name: svcat
  description: Root causes of Kubernetes failures, and fixes that a person approves
features:
  bot_user: {display_name: svcat, always_online: false}
  app_home: {home_tab_enabled: true, messages_tab_enabled: false}
  slash_commands:
    - command: /svcat
      description: Cluster health and incidents
      usage_hint: "status | incidents | explain NAME | logs NAME | changes | restart NAME | silence PATTERN 2h | help"
      should_escape: false
oauth_config:
  scopes:
    bot: [chat:write, commands, usergroups:read, users:read, files:write]
settings:
  socket_mode_enabled: true
  interactivity: {is_enabled: true}
  event_subscriptions: {bot_events: [app_home_opened]}
  org_deploy_enabled: false
  token_rotation_enabled: false
