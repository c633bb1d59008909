"""The four FM methods of Stowell & Plumbley 2014."""
