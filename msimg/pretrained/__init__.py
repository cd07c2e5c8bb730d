"""The pretrained network that `--model` names. Nothing here is loaded without that flag."""
