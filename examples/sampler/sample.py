"""Print kernels written by a small causal language model, one JSON string on each line."""

import argparse
import json
import random

from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed

# A base model continues a file, so it is shown the start of one.
PROMPT = """// OpenCL C kernels. Each work-item computes one element.

// Adds two vectors.
__kernel void add(__global const float* a, __global const float* b, __global float* c, int n) {
    int i = get_global_id(0);
    if (i < n) c[i] = a[i] + b[i];
}

// Flips an image upside down.
__kernel void flip(__global const float* src, __global float* dst, int width, int height) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    dst[(height - 1 - y) * width + x] = src[y * width + x];
}

"""
# A model this small forgets address spaces, so it is given each signature too, as CLgen's was.
VECTOR = "__global const float* a, __global float* b, int n"
IMAGE = "__global const float* src, __global float* dst, int width, int height"
TASKS = [
    ("Multiplies a vector by a number.", f"scale({VECTOR}, float factor)"),
    ("Sets the negative elements of a vector to zero.", f"relu({VECTOR})"),
    ("Mixes two vectors with a weight.", f"blend({VECTOR}, float weight)"),
    ("Squares each element of a vector.", f"square({VECTOR})"),
    ("Transposes an image.", f"transpose({IMAGE})"),
    ("Turns an image into zeros and ones.", f"threshold({IMAGE}, float level)"),
    ("Averages each pixel with its neighbours.", f"blur({IMAGE})"),
    ("Mirrors an image from left to right.", f"mirror({IMAGE})"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    given = parser.parse_args()
    set_seed(given.seed)
    tokenizer = AutoTokenizer.from_pretrained(given.model, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    model = AutoModelForCausalLM.from_pretrained(given.model, dtype="float32")
    tasks = random.choices(TASKS, k=given.count)
    starts = [f"// {task}\n__kernel void {signature} {{" for task, signature in tasks]
    prompts = tokenizer([PROMPT + start for start in starts], return_tensors="pt", padding=True)
    tokens = model.generate(
        **prompts,
        do_sample=True,
        temperature=0.5,
        max_new_tokens=128,
        stop_strings="\n}",
        tokenizer=tokenizer,
        pad_token_id=tokenizer.eos_token_id,
    )
    new_tokens = tokens[:, prompts["input_ids"].shape[1] :]
    texts = tokenizer.batch_decode(new_tokens, skip_special_tokens=True)
    for start, text in zip(starts, texts, strict=True):
        print(json.dumps(start + text))


if __name__ == "__main__":
    main()
