"""What a linear learner needs: tile coding, its policy, and its compiled loop."""
