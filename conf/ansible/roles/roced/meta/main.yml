galaxy_info:
  author: The roced contributors
  description: Installs roced, and validates, places and loads one configuration file
  license: MIT
  min_ansible_version: "2.14"
dependencies: []
