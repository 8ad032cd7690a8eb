"""What a speech recogniser hears along the continuum: `python -m benchmarks.recogniser [MODEL]`.

It is judged on the reader's task, a choice between the two words. Its free transcript is shown too.
It needs `pip install torch transformers`, and downloads the model.
"""

import sys

import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

import cuelearn_lite as cl

VOTS = range(0, 61, 10)
SPELLINGS = {"beer": [" Beer", " beer"], "pier": [" Pier", " pier", " Peer", " peer"]}
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


class Recogniser:
    def __init__(self, name: str) -> None:
        self.processor = WhisperProcessor.from_pretrained(name)
        self.model = WhisperForConditionalGeneration.from_pretrained(name)
        self.prompt = self.processor.tokenizer.convert_tokens_to_ids(PROMPT)

    def log_probability(self, encoded: object, text: str) -> float:
        """How probable it is that the transcript starts with `text`."""
        tokens = self.processor.tokenizer.encode(text, add_special_tokens=False)
        given = torch.tensor([self.prompt + tokens[:-1]])
        logits = self.model(encoder_outputs=encoded, decoder_input_ids=given).logits
        steps = logits[0, -len(tokens) :].log_softmax(-1)
        return float(steps[range(len(tokens)), tokens].sum())

    @torch.no_grad()
    def hear(self, word: cl.sound.Sound) -> tuple[str, float]:
        """The free transcript, and the probability of "pier" in a choice between the two words."""
        padded = np.pad(word.samples, word.rate // 4)
        features = self.processor(padded, sampling_rate=word.rate, return_tensors="pt")
        encoded = self.model.get_encoder()(features.input_features)
        tokens = self.model.generate(encoder_outputs=encoded, language="en", max_new_tokens=4)
        beer, pier = (
            sum(np.exp(self.log_probability(encoded, text)) for text in texts)
            for texts in SPELLINGS.values()
        )
        transcript = self.processor.decode(tokens[0], skip_special_tokens=True)
        return transcript.strip(), pier / (beer + pier)


def main(name: str = "openai/whisper-small") -> None:
    recogniser = Recogniser(name)
    faults = []
    for length in 125, 225:
        heard = [recogniser.hear(cl.sound.syllable(vot, length)) for vot in VOTS]
        for vot, (transcript, p) in zip(VOTS, heard, strict=True):
            print(f"vowel {length} ms, VOT {vot:2} ms: P(pier) {p:.2f}, {transcript!r}", flush=True)
        shares = [p for _, p in heard]
        if np.count_nonzero(np.diff(np.greater(shares, 0.5))) != 1:
            faults.append(f"The {length} ms vowel does not have exactly one crossing.")
        if not (shares[0] < 0.1 and shares[-1] > 0.9):
            faults.append(f"With the {length} ms vowel, an end is not clearly its word.")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
