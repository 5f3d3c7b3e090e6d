"""What the author of a replacement works with: a brief, a quick verdict, and a proposer."""
