"""What outlasts the kernel: the thread file, exports, and the transcript in the notebook."""
