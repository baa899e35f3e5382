"""The peers that need Python 3.14. Each input line is a JSON list: a method and its arguments."""

import json
import random
import sys
import time

import gymnax
import jax
import pyspiel


class Peers:
    def prepare_tictactoe(self, game_count):
        """Record the agent's moves in `game_count` random games, and return how many there are."""
        self.game, self.game_count, self.moves = pyspiel.load_game("tic_tac_toe"), game_count, []
        self._play_games(self.moves, None)
        return len(self.moves)

    def play_tictactoe(self):
        self._play_games([], None)

    def replay_tictactoe(self):
        self._play_games([], iter(self.moves))

    def _play_games(self, chosen_moves, replayed_moves):
        choose, reply = random.Random(0).choice, random.Random(1).choice
        for _ in range(self.game_count):
            state = self.game.new_initial_state()
            while True:
                state.observation_tensor()
                legal = state.legal_actions()
                if replayed_moves is None:
                    chosen_moves.append(action := choose(legal))
                else:
                    action = next(replayed_moves)
                state.apply_action(action)
                if state.is_terminal():
                    break
                state.observation_tensor()
                state.apply_action(reply(state.legal_actions()))
                if state.is_terminal():
                    break

    def search_position(self, game_name, moves, simulation_count, seed, exploration, solves):
        """Run the C++ MCTSBot. Return its move, its simulations and its CPU time in seconds."""
        game = pyspiel.load_game(game_name)
        state = game.new_initial_state()
        for move in moves:
            state.apply_action(move)
        evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
        bot = pyspiel.MCTSBot(
            game, evaluator, exploration, simulation_count, 1000, solves, seed, False
        )
        started = time.process_time()
        root = bot.mcts_search(state)
        return root.best_child().action, root.explore_count, time.process_time() - started

    def get_returns(self, game_name, moves):
        """Return the players' returns after `moves`, or None if the game goes on."""
        state = pyspiel.load_game(game_name).new_initial_state()
        for move in moves:
            state.apply_action(move)
        return state.returns() if state.is_terminal() else None

    def prepare_lakes(self, step_count, env_count):
        """Compile a rollout of random actions, and return how many episodes end in it."""
        name = next(name for name in gymnax.registered_envs if "FrozenLake" in name)
        env, parameters = gymnax.make(name)
        actions = jax.random.randint(jax.random.key(1), (step_count, env_count), 0, 4)
        reset = jax.vmap(env.reset, in_axes=(0, None))
        step = jax.vmap(env.step, in_axes=(0, 0, 0, None))

        @jax.jit
        def run_rollout(key):
            def advance_states(states, inputs):
                result = step(jax.random.split(inputs[0], env_count), states, inputs[1], parameters)
                return result[1], (result[0], *result[2:-1])

            _, states = reset(jax.random.split(key, env_count), parameters)
            inputs = jax.random.split(key, step_count), actions
            return jax.lax.scan(advance_states, states, inputs)[1]

        self.run_rollout = run_rollout
        return int(run_rollout(jax.random.key(0))[2].sum())

    def step_lakes(self):
        jax.block_until_ready(self.run_rollout(jax.random.key(0)))


if __name__ == "__main__":
    peers = Peers()
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(getattr(peers, name)(*arguments)), flush=True)
