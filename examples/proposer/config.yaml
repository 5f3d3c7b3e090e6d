# Ask a model for faster kernels. In this folder, with a model served as by
#     llama-server --model MODEL.gguf --ctx-size 8192 --port 8080
# run `tunesmith --cores all`. For a hosted model, give its --url and --model, and set PROPOSER_KEY.
sources:
  mine: {path: kernel}

proposer:
  command: python propose.py --url http://127.0.0.1:8080/v1
  rounds: 3
